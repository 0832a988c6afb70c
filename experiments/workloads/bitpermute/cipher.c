// A toy Feistel cipher with the shape of DES and random tables. It protects nothing.
//
// Each round gathers eight S-box rows of 2 bits and columns of 4, and permutes 32; each block is permuted at both
// ends by 64. `gather` takes its length as an argument, so only inlining makes a length constant.
#include <stdio.h>

#include "bitpermute.h"

enum { ROUNDS = 16, BOXES = 8 };

static uint8_t initial[64], final[64], spread[32], taps[BOXES][32], boxes[BOXES][64];
static uint32_t keys[ROUNDS];

// Not static, or the C compiler would specialise it.
uint64_t gather(uint64_t value, const uint8_t *indices, int length) { return bitpermute64(value, indices, length); }

static uint32_t substitute(uint32_t half, int box) {
  uint64_t row = gather(half, taps[box], 2), column = gather(half, taps[box] + 2, 4);
  return boxes[box][row << 4 | column] & 15;
}

static uint32_t round_function(uint32_t half) {
  uint32_t nibbles = 0;
#pragma nounroll
  for (int box = 0; box < BOXES; box++) nibbles = nibbles << 4 | substitute(half, box);
  return (uint32_t)gather(nibbles, spread, 32);
}

static uint64_t encrypt(uint64_t block) {
  block = gather(block, initial, 64);
#pragma nounroll
  for (int round = 0; round < ROUNDS; round++) {
    uint32_t right = (uint32_t)block;
    block = (uint64_t)right << 32 | ((uint32_t)(block >> 32) ^ round_function(right ^ keys[round]));
  }
  return gather(block, final, 64);
}

int main(int argc, char **argv) {
  int blocks = 25 * read_scale(argc, argv);
  shuffle(initial, 64);
  shuffle(final, 64);
  shuffle(spread, 32);
  for (int box = 0; box < BOXES; box++) shuffle(taps[box], 32), shuffle(boxes[box], 64);
  for (int round = 0; round < ROUNDS; round++) keys[round] = random_below(UINT32_MAX);

  uint64_t chain = 0;
  for (int block = 0; block < blocks; block++) chain = encrypt(chain ^ (uint64_t)block);
  printf("%d blocks, the last %016llx\n", blocks, (unsigned long long)chain);
}
