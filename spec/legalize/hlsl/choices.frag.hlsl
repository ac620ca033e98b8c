// Resources that are chosen at run time: by branches, by a loop, and by an index into a local array.
Texture2D day, night, maps[8];
SamplerState smooth, sharp;
RWTexture2D<float4> left, right;

float4 look(Texture2D t, SamplerState s, float2 uv) { return t.Sample(s, uv); }

float4 main(float2 uv : TEXCOORD, nointerpolation int n : COUNT) : SV_Target {
  Texture2D sky = day, maybe, last = night, pair[2];
  SamplerState filter = smooth;
  RWTexture2D<float4> target = left;
  if (n > 4) sky = night;
  if (n & 1) {
    filter = sharp;
    target = right;
    maybe = maps[n];
  }
  for (int i = 0; i < n; i++) {
    uv += look(last, smooth, uv).xy;
    last = maps[i];
  }
  pair[n & 1] = day;
  pair[~n & 1] = night;
  target[uint2(uv)] = look(pair[n >> 8], sharp, uv);
  float4 colour = look(sky, filter, uv) + look(last, smooth, uv);
  if (n & 1) colour += look(maybe, smooth, uv);
  return colour;
}
