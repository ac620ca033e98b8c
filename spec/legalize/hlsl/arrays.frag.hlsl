// Arrays of resources that are copied, passed, and filled by a loop that must be unrolled.
Texture2D cascades[4];
Texture2D first, second;
Texture2D grid[2][3];
SamplerState smooth;
cbuffer Choice { int chosen; };

float4 one(Texture2D t, float2 uv) { return t.Sample(smooth, uv); }
float4 look(Texture2D all[4], int i, float2 uv) { return one(all[i], uv); }

float4 main(float2 uv : TEXCOORD) : SV_Target {
  Texture2D pair[2];
  pair[0] = first;
  pair[1] = second;
  Texture2D copies[4];
  float4 sum = 0;
  [unroll] for (int i = 0; i < 4; i++) copies[i] = cascades[3 - i];
  [unroll] for (int k = 0; k < 2; k++) sum += one(pair[k], uv) + one(copies[k], uv.yx);
  return sum + look(cascades, chosen, uv) + one(grid[1][chosen], uv);
}
