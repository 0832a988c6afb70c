// How a C program reaches bitpermute, and what the workloads here share.
#pragma once

#include "../c/input.h"

// Bit i of the result is bit indices[i] of the value, for i below length.
__attribute__((import_module("inlab"), import_name("bitpermute64")))
uint64_t bitpermute64(uint64_t value, const uint8_t *indices, int32_t length);

// Fills a table with a random order of the numbers below count.
static void shuffle(uint8_t *table, int count) {
  for (int i = 0; i < count; i++) {
    int other = (int)random_below((uint32_t)i + 1);
    table[i] = table[other];
    table[other] = (uint8_t)i;
  }
}
