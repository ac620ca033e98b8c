// Buffers and storage images as parameters, with counters, atomics and group-shared memory.
struct Item { float4 position; float weights[3]; };
StructuredBuffer<Item> items;
RWStructuredBuffer<Item> results;
AppendStructuredBuffer<uint> queue;
RWByteAddressBuffer raw;
RWTexture2D<uint> counts;
groupshared uint total;

Item read(StructuredBuffer<Item> from, uint i) { return from[i]; }
void write(RWStructuredBuffer<Item> to, uint i, Item item) { to[i] = item; }
void push(AppendStructuredBuffer<uint> to, uint value) { to.Append(value); }
void bump(RWByteAddressBuffer bytes, uint at) { bytes.Store(at, bytes.Load(at) + 1); }
void paint(RWTexture2D<uint> image, uint2 at) { image[at] = image[at.yx] + 1; }

[numthreads(8, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
  Item item = read(items, id.x);
  item.weights[id.y] *= 2;
  write(results, id.x, item);
  if (item.position.x > 0) push(queue, id.x);
  bump(raw, id.x * 4);
  paint(counts, id.xy);
  InterlockedAdd(total, 1);
}
