// Inputs that are interpolated after being copied about.
struct Input {
  float4 colour : COLOR;
  float2 uv : TEXCOORD;
};

float2 shifted(float2 uv) { return EvaluateAttributeSnapped(uv, int2(1, 2)); }

float4 main(Input input, float fog : FOG) : SV_Target {
  Input copy = input;
  return EvaluateAttributeAtCentroid(copy.colour) * shifted(input.uv).x + EvaluateAttributeAtSample(fog, 1);
}
