// Steps eight bodies under gravity, with vectors passed by value.
#include <math.h>
#include <stdio.h>

#include "../../../experiments/workloads/c/input.h"

typedef struct { double x, y; } Vec;
static Vec place[8], speed[8];

static Vec plus(Vec a, Vec b) { return (Vec){a.x + b.x, a.y + b.y}; }
static Vec times(Vec a, double k) { return (Vec){a.x * k, a.y * k}; }
static double square(Vec a) { return a.x * a.x + a.y * a.y; }
static Vec pull(Vec from, Vec to) {
  Vec way = plus(to, times(from, -1));
  double distance = square(way) + 0.1;
  return times(way, 0.001 / (distance * sqrt(distance)));
}

int main(int argc, char **argv) {
  int steps = 300 * read_scale(argc, argv);
  for (int i = 0; i < 8; i++) place[i] = (Vec){random_below(9), random_below(9)};
  while (steps--)
    for (int i = 0; i < 8; i++) {
      for (int j = 0; j < 8; j++) speed[i] = plus(speed[i], pull(place[i], place[j]));
      place[i] = plus(place[i], times(speed[i], 0.01));
    }
  printf("%.6f\n", square(place[0]));
}
