// Buffers and storage images as parameters, with atomics and group-shared memory.
struct Item { float4 position; float weights[3]; };
StructuredBuffer<Item> items;
RWStructuredBuffer<Item> results;
RWByteAddressBuffer raw;
RWTexture2D<uint> counts;
groupshared uint total;

Item read(StructuredBuffer<Item> from, uint i) { return from[i]; }
void write(RWStructuredBuffer<Item> to, uint i, Item item) { to[i] = item; }
void bump(RWByteAddressBuffer bytes, uint at) { bytes.Store(at, bytes.Load(at) + 1); }
void paint(RWTexture2D<uint> image, uint2 at) { image[at] = image[at.yx] + 1; }

[numthreads(8, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
  Item item = read(items, id.x);
  item.weights[id.y] *= 2;
  write(results, id.x, item);
  bump(raw, id.x * 4);
  paint(counts, id.xy);
  InterlockedAdd(total, 1);
}
