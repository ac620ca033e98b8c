// Straight-line floating point, with results through pointers.
float normal_cdf(float d) {
  const float a1 = 0.31938153f, a2 = -0.356563782f, a3 = 1.781477937f;
  float k = 1.0f / (1.0f + 0.2316419f * fabs(d));
  float tail = 0.39894228f * exp(-0.5f * d * d) * (k * (a1 + k * (a2 + k * a3)));
  if (d > 0) tail = 1.0f - tail;
  return tail;
}

void price(float *call, float *put, float spot, float strike, float years) {
  const float rate = 0.02f, volatility = 0.3f;
  float root = sqrt(years);
  float d1 = (log(spot / strike) + (rate + 0.5f * volatility * volatility) * years) / (volatility * root);
  float discounted = strike * exp(-rate * years);
  *call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - volatility * root);
  *put = *call + discounted - spot;
}

kernel void run(global int *ints, global float *floats) {
  for (size_t i = get_global_id(0); i < 32; i += get_global_size(0)) {
    float call, put, whole;
    price(&call, &put, fabs(floats[i]) + 1, fabs(floats[i + 32]) + 1, 2);
    floats[128 + i] = call + fract(put, &whole);
    floats[192 + i] = put + whole;
  }
}
