// A ray tracer. Vectors are passed by value, so every call goes through the shadow stack.
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

#include "input.h"

typedef struct { double x, y, z; } Vec;
typedef struct { Vec origin, direction; } Ray;
typedef struct { Vec centre, colour; double radius, shine; } Sphere;
typedef struct { const Sphere *sphere; double distance; } Hit;

enum { SPHERES = 12, BOUNCES = 3, WIDTH = 48 };
static Sphere scene[SPHERES];

static Vec vec(double x, double y, double z) { return (Vec){x, y, z}; }
static Vec add(Vec a, Vec b) { return vec(a.x + b.x, a.y + b.y, a.z + b.z); }
static Vec sub(Vec a, Vec b) { return vec(a.x - b.x, a.y - b.y, a.z - b.z); }
static Vec scale(Vec a, double k) { return vec(a.x * k, a.y * k, a.z * k); }
static double dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static Vec unit(Vec a) { return scale(a, 1 / sqrt(dot(a, a))); }
static Vec reflect(Vec v, Vec normal) { return sub(v, scale(normal, 2 * dot(v, normal))); }
static Vec along(Ray ray, double distance) { return add(ray.origin, scale(ray.direction, distance)); }
static double uniform(double low, double high) { return low + (high - low) * random_below(1000) / 1000; }

static bool intersect(const Sphere *sphere, Ray ray, double *distance) {
  Vec offset = sub(sphere->centre, ray.origin);
  double nearest = dot(offset, ray.direction);
  double discriminant = nearest * nearest - dot(offset, offset) + sphere->radius * sphere->radius;
  if (discriminant < 0) return false;
  *distance = nearest - sqrt(discriminant);
  return *distance > 1e-6;
}

static Hit first_hit(Ray ray) {
  Hit hit = {NULL, INFINITY};
  for (int i = 0; i < SPHERES; i++) {
    double distance;
    if (intersect(&scene[i], ray, &distance) && distance < hit.distance) hit = (Hit){&scene[i], distance};
  }
  return hit;
}

static Vec trace(Ray ray, int bounces) {
  Hit hit = first_hit(ray);
  if (!hit.sphere) return scale(vec(0.4, 0.6, 0.9), 0.5 + 0.5 * ray.direction.y);
  Vec point = along(ray, hit.distance);
  Vec normal = unit(sub(point, hit.sphere->centre));
  Vec to_light = unit(sub(vec(8, 12, -4), point));
  double light = dot(normal, to_light);
  if (light < 0 || first_hit((Ray){point, to_light}).sphere) light = 0;
  Vec colour = scale(hit.sphere->colour, 0.1 + 0.9 * light);
  if (bounces == 0) return colour;
  Vec mirrored = trace((Ray){point, reflect(ray.direction, normal)}, bounces - 1);
  return add(scale(colour, 1 - hit.sphere->shine), scale(mirrored, hit.sphere->shine));
}

static uint32_t level(double intensity) { return intensity >= 1 ? 255 : (uint32_t)(intensity * 255); }

int main(int argc, char **argv) {
  int height = 8 * read_scale(argc, argv);
  scene[0] = (Sphere){vec(0, -1002, 0), vec(0.8, 0.8, 0.7), 1000, 0.1};
  for (int i = 1; i < SPHERES; i++) {
    scene[i].centre = vec(uniform(-4, 4), uniform(-1, 3), uniform(6, 12));
    scene[i].colour = vec(uniform(0, 1), uniform(0, 1), uniform(0, 1));
    scene[i].radius = uniform(0.4, 1.2);
    scene[i].shine = uniform(0, 0.7);
  }
  uint32_t hash = 0;
  for (int y = 0; y < height; y++) {
    for (int x = 0; x < WIDTH; x++) {
      Vec direction = unit(vec((x + 0.5) / WIDTH - 0.5, 0.5 - (y + 0.5) / height, 1));
      Vec colour = trace((Ray){vec(0, 0, 0), direction}, BOUNCES);
      hash = mix(hash, level(colour.x) << 16 | level(colour.y) << 8 | level(colour.z));
    }
  }
  printf("%d x %d pixels, hash %08x\n", WIDTH, height, hash);
}
