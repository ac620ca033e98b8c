/* Renumbering of descriptor sets and bindings. */
#include <stdlib.h>

#include "passes/interface/interface.h"
#include "passes/interface/variables.h"

void switch_descriptor_set(Module *m, PassCall *call) {
  double from = pass_number(call, 0, 0);
  double to = pass_number(call, 1, 0);
  if (from > UINT32_MAX || to > UINT32_MAX) fail(&m->errors, "wants FROM:TO, two numbers of at most 32 bits");
  if (from == to) return;
  for_each_global(global, m)
    for_each_note(note, global)
      if (note_decoration(note) == DecorationDescriptorSet && inst_word(note, note_parameters(note)) == from)
        inst_set_operand(m, note, note_parameters(note), WORD(to));
}

typedef struct Resource {
  Inst *variable;
  uint32_t set, binding, order;
  bool is_sampler;
  WordVec entries; /* The numbers of the entry points that use it. */
} Resource;

static int compare_resources(const void *left, const void *right) {
  const Resource *a = left, *b = right;
  if (a->set != b->set) return a->set < b->set ? -1 : 1;
  if (a->binding != b->binding) return a->binding < b->binding ? -1 : 1;
  if (a->is_sampler != b->is_sampler) return a->is_sampler ? 1 : -1;
  return a->order < b->order ? -1 : 1;
}

/* Returns the number of entry points. */
static uint32_t find_entries(Module *m, Arena *scratch, Resource *resources, uint32_t count) {
  NodeMap *by_variable = map_new(scratch);
  for (uint32_t i = 0; i < count; i++) map_put(by_variable, resources[i].variable, &resources[i]);
  uint32_t entry_count = 0;
  InstVec used = {0};
  for_each_entry_point(entry, m) {
    used.count = 0;
    if (entry->op != OpGraphEntryPointARM) collect_used_globals(m, entry_function(entry), scratch, &used);
    else
      for (uint32_t i = entry_interface_start(entry); i < entry->count; i++)
        vec_push(scratch, &used, inst_arg(entry, i));
    for (uint32_t i = 0; i < used.count; i++) {
      Resource *resource = map_get(by_variable, used.items[i]);
      if (resource) vec_push(scratch, &resource->entries, entry_count);
    }
    entry_count++;
  }
  return entry_count;
}

/* In order of their old numbers, each resource takes the lowest that is above the previous one of all its entry
 * points. So one sweep settles it, however the entry points share variables. */
static void assign_bindings(Module *m, Arena *scratch, Resource *resources, uint32_t count) {
  const Resource **previous = NEW(scratch, const Resource *, find_entries(m, scratch, resources, count));
  qsort(resources, count, sizeof *resources, compare_resources);
  for (Resource *resource = resources; resource < resources + count; resource++) {
    for (uint32_t i = 0; i < resource->entries.count; i++) {
      const Resource *before = previous[resource->entries.items[i]];
      previous[resource->entries.items[i]] = resource;
      if (!before || before == resource || before->set != resource->set || before->binding < resource->binding)
        continue;
      if (before->binding == UINT32_MAX)
        fail(&m->errors, "no binding number is left for %s", message_name(m, resource->variable));
      resource->binding = before->binding + 1;
    }
  }
}

void resolve_binding_conflicts(Module *m, PassCall *call) {
  (void)call;
  Arena *scratch = scratch_open(m);
  VEC(Resource) resources = {0};
  for_each_global(global, m) {
    if (!inst_is(global, TRAIT_VARIABLE) || !has_decoration(global, DecorationDescriptorSet) ||
        !has_decoration(global, DecorationBinding))
      continue;
    Inst *content = variable_content(global);
    vec_push(scratch, &resources,
             (Resource){global, decoration_word(global, WHOLE, DecorationDescriptorSet, 0),
                        decoration_word(global, WHOLE, DecorationBinding, 0), resources.count,
                        content && innermost_element(content)->op == OpTypeSampler});
  }
  if (resources.count > 1) assign_bindings(m, scratch, resources.items, resources.count);
  for (uint32_t i = 0; i < resources.count; i++) {
    const Resource *resource = &resources.items[i];
    Inst *note = find_decoration(resource->variable, WHOLE, DecorationBinding);
    if (inst_word(note, 1) != resource->binding) inst_set_operand(m, note, 1, WORD(resource->binding));
  }
  scratch_close(scratch);
}
