// Nested structs that mix resources with numbers, and member functions.
Texture2D maps[3];
TextureCube sky;
SamplerState smooth;

struct Layer {
  Texture2D map;
  SamplerState filter;
  float2 scale;
  float4 at(float2 uv) { return map.Sample(filter, uv * scale); }
};
struct Material {
  Layer base, decal;
  TextureCube environment;
  float gloss;
};

Layer make_layer(Texture2D map, float scale) {
  Layer layer = {map, smooth, float2(scale, scale)};
  return layer;
}

void polish(inout Material m, float amount) {
  if (amount > 0.5) m.gloss *= amount;
  else m.base.scale += amount;
}

float4 main(float3 uvw : TEXCOORD) : SV_Target {
  Material m;
  m.base = make_layer(maps[0], 1);
  m.decal = make_layer(maps[2], uvw.z);
  m.environment = sky;
  m.gloss = 2;
  for (int i = 0; i < uvw.x; i++) polish(m, uvw.y + i);
  Material copy = m;
  return copy.base.at(uvw.xy) * copy.decal.at(uvw.yx) + copy.gloss * copy.environment.Sample(m.base.filter, uvw);
}
