// Raises 2 by 2 matrices to large powers, modulo a prime.
#include <stdio.h>

#include "../../../experiments/workloads/c/input.h"

typedef struct { uint32_t a, b, c, d; } Matrix;
enum { PRIME = 1000000007 };

static uint32_t product(uint32_t x, uint32_t y) { return (uint64_t)x * y % PRIME; }
static uint32_t sum(uint32_t x, uint32_t y) { return x + y >= PRIME ? x + y - PRIME : x + y; }
static uint32_t dot(uint32_t a, uint32_t b, uint32_t c, uint32_t d) { return sum(product(a, b), product(c, d)); }
static Matrix multiply(Matrix m, Matrix n) {
  return (Matrix){dot(m.a, n.a, m.b, n.c), dot(m.a, n.b, m.b, n.d), dot(m.c, n.a, m.d, n.c), dot(m.c, n.b, m.d, n.d)};
}

int main(int argc, char **argv) {
  uint32_t hash = 0;
  for (int round = 150 * read_scale(argc, argv); round--;) {
    Matrix base = {1, random_below(99), 1, 0}, result = {1, 0, 0, 1};
    for (uint32_t power = random_below(1 << 30); power; power >>= 1, base = multiply(base, base))
      if (power & 1) result = multiply(result, base);
    hash = mix(hash, result.a);
  }
  printf("%08x\n", hash);
}
