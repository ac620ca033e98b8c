// Structs that are copied, passed by value, returned and zeroed.
typedef struct { float x, y, z; } Point;
typedef struct { Point position, velocity; int bounces; char alive; } Particle;

Point add(Point a, Point b) { Point sum = {a.x + b.x, a.y + b.y, a.z + b.z}; return sum; }
static Point scale(Point a, float k) { a.x *= k; a.y *= k; a.z *= k; return a; }

static void bounce(Particle *p) {
  if (p->position.y >= 0) return;
  p->position.y = -p->position.y;
  p->velocity = scale(p->velocity, 0.5f);
  p->bounces++;
}

kernel void run(global int *ints, global float *floats) {
  size_t id = get_global_id(0);
  global Point *points = (global Point *)floats;
  Particle p = {0};
  p.position = points[id];
  p.velocity = points[id + 16];
  for (int step = 0; step < (ints[id] & 7); step++) {
    Particle before = p;
    p.position = add(before.position, scale(before.velocity, 0.25f));
    bounce(&p);
    p.alive = p.bounces < 2;
  }
  points[id + 32] = p.position;
  ints[id] = p.bounces * 2 + p.alive;
}
