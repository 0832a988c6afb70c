// What the C workloads share: their one argument, and a seeded generator for their input.
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static uint32_t random_state;

// The size of the input: 1 for "small", 8 for "large" (the default), or a number. It also seeds the generator,
// so that a small input is not the start of a large one.
static int read_scale(int argc, char **argv) {
  const char *word = argc > 1 ? argv[1] : "large";
  int scale = strcmp(word, "small") == 0 ? 1 : strcmp(word, "large") == 0 ? 8 : atoi(word);
  if (scale < 1) exit(2);
  random_state = 2654435761u * (uint32_t)scale;
  return scale;
}

static uint32_t random_below(uint32_t bound) {
  random_state ^= random_state << 13;
  random_state ^= random_state >> 17;
  random_state ^= random_state << 5;
  return random_state % bound;
}

static uint32_t mix(uint32_t hash, uint32_t word) { return (hash ^ word) * 16777619u; }
