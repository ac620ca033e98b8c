// Output streams as parameters.
struct Vertex { float4 position : SV_Position; float2 uv : TEXCOORD; };
Texture2D<float> height;

void raise(inout TriangleStream<Vertex> stream, Vertex v, Texture2D<float> map) {
  v.position.y += map.Load(int3(v.uv, 0));
  stream.Append(v);
}

[maxvertexcount(3)] void main(triangle Vertex corners[3], inout TriangleStream<Vertex> stream) {
  for (int i = 0; i < 3; i++) raise(stream, corners[i], height);
  stream.RestartStrip();
}
