// Resources in static variables, and behind branches that constants decide.
Texture2D day, night;
SamplerState smooth;

static Texture2D current;
static struct { Texture2D map; SamplerState filter; } bound;
static const int mode = 2;

void choose(int which) {
  switch (which) {
  case 1: current = day; break;
  case 2: current = night; break;
  default: current = bound.map;
  }
}

float4 shade(float2 uv) { return current.Sample(bound.filter, uv); }

float4 main(float2 uv : TEXCOORD) : SV_Target {
  bound.map = day;
  bound.filter = smooth;
  choose(mode);
  float4 sum = shade(uv);
  choose(mode + 1);
  return sum + shade(uv.yx);
}
