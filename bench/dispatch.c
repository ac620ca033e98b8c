/* Runs a compute shader on the first Vulkan device, as a second opinion on the interpreter.
 *
 *     dispatch SHADER.spv GROUPS INPUT OUTPUT
 *
 * The two files are the storage buffers at bindings 0 and 1 of set 0. OUTPUT is rewritten with what the shader leaves.
 */
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

enum { MAX_BYTES = 1 << 22, BUFFERS = 2 };

#define CHECK(call) require((call) == VK_SUCCESS, #call)
#define INFO(Type, TAG, ...) (&(Vk##Type){.sType = VK_STRUCTURE_TYPE_##TAG, __VA_ARGS__})

static void require(int holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "dispatch: failed: %s\n", what);
  exit(1);
}

static size_t read_file(const char *path, void *bytes) {
  FILE *file = fopen(path, "rb");
  require(file != NULL, path);
  size_t size = fread(bytes, 1, MAX_BYTES, file);
  require(size > 0 && size < MAX_BYTES && fclose(file) == 0, path);
  return size;
}

static VkDevice open_device(VkPhysicalDevice *physical) {
  VkInstance instance;
  uint32_t count = 1;
  VkPhysicalDeviceFeatures features;
  VkDevice device;
  const VkApplicationInfo *application = INFO(ApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1);
  CHECK(vkCreateInstance(INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO, .pApplicationInfo = application), NULL,
                         &instance));
  require(vkEnumeratePhysicalDevices(instance, &count, physical) >= 0 && count == 1, "finding a device");
  vkGetPhysicalDeviceFeatures(*physical, &features);
  const VkDeviceQueueCreateInfo *queue =
      INFO(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1});
  CHECK(vkCreateDevice(*physical,
                       INFO(DeviceCreateInfo, DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = queue,
                            .pEnabledFeatures = &features),
                       NULL, &device));
  return device;
}

static void *make_buffer(VkPhysicalDevice physical, VkDevice device, VkBuffer *buffer) {
  const VkMemoryPropertyFlags wanted = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  VkMemoryRequirements needs;
  VkPhysicalDeviceMemoryProperties kinds;
  VkDeviceMemory memory;
  void *bytes;
  CHECK(vkCreateBuffer(
      device,
      INFO(BufferCreateInfo, BUFFER_CREATE_INFO, .size = MAX_BYTES, .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT), NULL,
      buffer));
  vkGetBufferMemoryRequirements(device, *buffer, &needs);
  vkGetPhysicalDeviceMemoryProperties(physical, &kinds);
  uint32_t kind = 0;
  while (!(needs.memoryTypeBits >> kind & 1) || (kinds.memoryTypes[kind].propertyFlags & wanted) != wanted) kind++;
  CHECK(vkAllocateMemory(
      device, INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = needs.size, .memoryTypeIndex = kind),
      NULL, &memory));
  CHECK(vkBindBufferMemory(device, *buffer, memory, 0));
  CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &bytes));
  return bytes;
}

static VkDescriptorSet bind_buffers(VkDevice device, const VkDescriptorBufferInfo *buffers, VkPipelineLayout *layout) {
  const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  const VkDescriptorSetLayoutBinding bindings[] = {{0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT},
                                                   {1, type, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
  VkDescriptorSetLayout set_layout;
  VkDescriptorPool pool;
  VkDescriptorSet set;
  CHECK(vkCreateDescriptorSetLayout(device,
                                    INFO(DescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                         .bindingCount = BUFFERS, .pBindings = bindings),
                                    NULL, &set_layout));
  CHECK(vkCreatePipelineLayout(
      device,
      INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &set_layout),
      NULL, layout));
  CHECK(vkCreateDescriptorPool(device,
                               INFO(DescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
                                    .poolSizeCount = 1, .pPoolSizes = &(VkDescriptorPoolSize){type, BUFFERS}),
                               NULL, &pool));
  CHECK(vkAllocateDescriptorSets(device,
                                 INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = pool,
                                      .descriptorSetCount = 1, .pSetLayouts = &set_layout),
                                 &set));
  vkUpdateDescriptorSets(device, 1,
                         INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set, .descriptorCount = BUFFERS,
                              .descriptorType = type, .pBufferInfo = buffers),
                         0, NULL);
  return set;
}

static VkPipeline compile(VkDevice device, const char *path, VkPipelineLayout layout) {
  static uint32_t code[MAX_BYTES / 4];
  VkShaderModule shader;
  VkPipeline pipeline;
  CHECK(vkCreateShaderModule(
      device, INFO(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = read_file(path, code), .pCode = code),
      NULL, &shader));
  const VkPipelineShaderStageCreateInfo *stage =
      INFO(PipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_COMPUTE_BIT,
           .module = shader, .pName = "main");
  CHECK(vkCreateComputePipelines(
      device, VK_NULL_HANDLE, 1,
      INFO(ComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO, .stage = *stage, .layout = layout), NULL,
      &pipeline));
  return pipeline;
}

static void run(VkDevice device, VkPipeline pipeline, VkPipelineLayout layout, VkDescriptorSet set, uint32_t groups) {
  VkCommandPool pool;
  VkCommandBuffer commands;
  VkQueue queue;
  CHECK(vkCreateCommandPool(device, INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .flags = 0), NULL, &pool));
  CHECK(vkAllocateCommandBuffers(
      device,
      INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1),
      &commands));
  CHECK(vkBeginCommandBuffer(commands, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, .flags = 0)));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
  vkCmdDispatch(commands, groups, 1, 1);
  const VkMemoryBarrier *to_host = INFO(MemoryBarrier, MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                        .dstAccessMask = VK_ACCESS_HOST_READ_BIT);
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, to_host, 0,
                       NULL, 0, NULL);
  CHECK(vkEndCommandBuffer(commands));
  vkGetDeviceQueue(device, 0, 0, &queue);
  CHECK(vkQueueSubmit(queue, 1, INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands),
                      VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(queue));
}

int main(int argc, char **argv) {
  require(argc == 3 + BUFFERS, "usage: dispatch SHADER.spv GROUPS INPUT OUTPUT");
  VkPhysicalDevice physical;
  VkDevice device = open_device(&physical);
  VkDescriptorBufferInfo buffers[BUFFERS] = {0};
  void *contents[BUFFERS];
  for (int i = 0; i < BUFFERS; i++) {
    contents[i] = make_buffer(physical, device, &buffers[i].buffer);
    buffers[i].range = read_file(argv[3 + i], contents[i]);
  }
  VkPipelineLayout layout;
  VkDescriptorSet set = bind_buffers(device, buffers, &layout);
  run(device, compile(device, argv[1], layout), layout, set, (uint32_t)strtoul(argv[2], NULL, 10));
  FILE *output = fopen(argv[4], "wb");
  require(output && fwrite(contents[1], buffers[1].range, 1, output) == 1 && fclose(output) == 0, argv[4]);
  return 0;
}
