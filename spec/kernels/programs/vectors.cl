// Vectors of 2 to 16 lanes, with swizzles, comparisons and conversions.
static float4 blend(float4 under, float4 over) {
  float4 result;
  result.xyz = over.xyz * over.w + under.xyz * (1 - over.w);
  result.w = over.w + under.w * (1 - over.w);
  return result;
}

kernel void run(global int *ints, global float *floats) {
  size_t id = get_global_id(0);
  global float4 *pixels = (global float4 *)floats;
  float4 colour = blend(pixels[id], pixels[id + 16].wzyx);
  float3 grey = (float3)(0.3f, 0.6f, 0.1f) * colour.xyz;
  colour.x = grey.x + grey.y + grey.z;
  int4 bright = colour > (float4)(2);
  pixels[id + 32] = bright ? colour * 0.5f : colour;
  int8 wide = (int8)(((global int4 *)ints)[id], bright);
  wide.even += wide.odd;
  int2 folded = wide.lo.lo + wide.hi.hi;
  uchar16 bytes = as_uchar16(wide.lo);
  ints[128 + id] = folded.x - folded.y + bytes.s5 + bytes.sf;
}
