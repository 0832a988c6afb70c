// 1,024 places that each count a value in a histogram indexed by 2 to 16 of its bits, as a profiler would across a
// large program. They run in turn, so unrolling them all overflows even the instruction cache of IBM Z.
#include <stdio.h>

#include "bitpermute.h"

static uint8_t indices[64 + 16];
static uint32_t histogram[256];

#define SITE(n, length) histogram[bitpermute64(value, indices + (n) % 64, length) % 256]++;
#define SITES(n)                                                                                       \
  SITE(n, 2) SITE(n + 1, 3) SITE(n + 2, 4) SITE(n + 3, 6) SITE(n + 4, 8) SITE(n + 5, 12) SITE(n + 6, 16) \
  SITE(n + 7, 16)
#define STAGE(n) \
  static void stage##n(uint64_t value) { SITES(n) SITES(n + 8) SITES(n + 16) SITES(n + 24) }
#define CALL(n) stage##n(value += 0x9E3779B97F4A7C15u);
#define EIGHT(EACH, n) EACH(n##0) EACH(n##1) EACH(n##2) EACH(n##3) EACH(n##4) EACH(n##5) EACH(n##6) EACH(n##7)
#define ALL(EACH) EIGHT(EACH, 1) EIGHT(EACH, 2) EIGHT(EACH, 3) EIGHT(EACH, 4)

ALL(STAGE)

int main(int argc, char **argv) {
  int passes = 8 * read_scale(argc, argv);
  shuffle(indices, 64);
  uint64_t value = 0;
  for (int pass = 0; pass < passes; pass++) {
    ALL(CALL)
  }
  uint32_t hash = 0;
  for (int bucket = 0; bucket < 256; bucket++) hash = mix(hash, histogram[bucket]);
  printf("%d passes, hash %08x\n", passes, hash);
}
