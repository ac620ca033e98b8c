// Textures and samplers in locals, parameters and return values.
Texture2D albedo, detail;
SamplerState smooth;
SamplerComparisonState compare;

Texture2D pick(bool first) {
  if (first) return albedo;
  return detail;
}

float4 look(Texture2D t, SamplerState s, float2 uv) {
  Texture2D copy = t;
  if (uv.x < 0) discard;
  return copy.Sample(s, uv);
}

void fetch(out Texture2D t) { t = detail; }

float4 main(float2 uv : TEXCOORD) : SV_Target {
  SamplerState s = smooth;
  Texture2D t;
  fetch(t);
  float4 sum = look(pick(true), s, uv) + look(pick(false), s, uv.yx);
  for (int i = 0; i < uv.y; i++) sum += t.SampleCmpLevelZero(compare, uv, i);
  return sum;
}
