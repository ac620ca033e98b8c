#version 450

layout(local_size_x = 64) in;
layout(constant_id = 0) const int RADIUS = 1;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) writeonly buffer Target { float target[]; };

void main() {
  int at = int(gl_GlobalInvocationID.x);
  float sum = 0.0;
  for (int i = -RADIUS; i <= RADIUS; i++) sum += source[clamp(at + i, 0, source.length() - 1)];
  target[at] = RADIUS > 0 ? sum / float(2 * RADIUS + 1) : sum;
}
