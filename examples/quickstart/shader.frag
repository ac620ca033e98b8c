#version 450

layout(set = 0, binding = 0) uniform sampler2D albedo;
layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec4 color;

const bool FOG = false;

float falloff(float facing) { return pow(max(facing, 0.0), 2.0); }

void main() {
  vec3 sun = normalize(vec3(1, 2, 2));
  vec3 lit = texture(albedo, uv).rgb * falloff(dot(normal, sun));
  if (FOG) lit = mix(lit, vec3(0.5), gl_FragCoord.z);
  color = vec4(lit, 1);
}
