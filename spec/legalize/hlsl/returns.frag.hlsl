// Resources that pass through loops and early returns, and that are set on one path only.
Texture2D maps[8];
SamplerState smooth;

struct Hit { Texture2D map; float2 uv; bool found; };

Hit search(Texture2D map, float2 uv) {
  Hit hit;
  hit.map = map;
  hit.found = false;
  for (int i = 0; i < 10; i++) {
    hit.uv = uv * i;
    if (map.SampleLevel(smooth, hit.uv, 0).a > 0.5) {
      hit.found = true;
      return hit;
    }
  }
  return hit;
}

float4 main(float2 uv : TEXCOORD, nointerpolation int index : INDEX) : SV_Target {
  Hit hit = search(maps[index], uv);
  if (!hit.found) return 0;
  return hit.map.Sample(smooth, hit.uv);
}
