// LZ77 with hash chains and Elias gamma codes: compresses made-up text, expands it again and compares.
#include <stdio.h>

#include "input.h"

enum { WINDOW = 1 << 13, BUCKETS = 1 << 12, SHORTEST = 3, LONGEST = 64, TRIES = 12 };

typedef struct { uint8_t *bytes; size_t length; uint32_t pending; int count; } Bits;
typedef struct { int length, distance; } Match;
typedef struct { const uint8_t *text; int size, newest[BUCKETS], older[WINDOW]; } Index;

static void put_bits(Bits *bits, uint32_t value, int count) {
  bits->pending |= value << bits->count;
  for (bits->count += count; bits->count >= 8; bits->count -= 8) {
    bits->bytes[bits->length++] = (uint8_t)bits->pending;
    bits->pending >>= 8;
  }
}

static uint32_t get_bits(Bits *bits, int count) {
  for (; bits->count < count; bits->count += 8) bits->pending |= (uint32_t)bits->bytes[bits->length++] << bits->count;
  uint32_t value = bits->pending & ((1u << count) - 1);
  bits->pending >>= count;
  bits->count -= count;
  return value;
}

static void put_gamma(Bits *bits, uint32_t value) {
  int width = 31 - __builtin_clz(value);
  put_bits(bits, 1u << width, width + 1);
  put_bits(bits, value - (1u << width), width);
}

static uint32_t get_gamma(Bits *bits) {
  int width = 0;
  while (!get_bits(bits, 1)) width++;
  return (1u << width) + get_bits(bits, width);
}

static int smaller(int a, int b) { return a < b ? a : b; }
static int bucket(const uint8_t *at) { return mix(mix(mix(0, at[0]), at[1]), at[2]) >> 8 & (BUCKETS - 1); }

static int common_length(const uint8_t *a, const uint8_t *b, int limit) {
  int length = 0;
  while (length < limit && a[length] == b[length]) length++;
  return length;
}

static void remember(Index *index, int at) {
  int *newest = &index->newest[bucket(index->text + at)];
  index->older[at % WINDOW] = *newest;
  *newest = at;
}

static Match longer(Match a, Match b) { return b.length > a.length ? b : a; }

static Match find_match(const Index *index, int at) {
  Match best = {0, 0};
  int candidate = index->newest[bucket(index->text + at)];
  for (int tries = 0; tries < TRIES && candidate > 0 && at - candidate < WINDOW; tries++) {
    int length = common_length(index->text + candidate, index->text + at, smaller(LONGEST, index->size - at));
    best = longer(best, (Match){length, at - candidate});
    candidate = index->older[candidate % WINDOW];
  }
  return best;
}

static size_t compress(const uint8_t *text, int size, uint8_t *out) {
  Index *index = calloc(1, sizeof *index);
  index->text = text;
  index->size = size;
  Bits bits = {out};
  for (int at = 0; at < size;) {
    Match match = find_match(index, at);
    put_bits(&bits, match.length >= SHORTEST, 1);
    if (match.length >= SHORTEST) {
      put_gamma(&bits, match.length - SHORTEST + 1);
      put_gamma(&bits, match.distance);
    } else {
      put_bits(&bits, text[at], 8);
      match.length = 1;
    }
    while (match.length--) remember(index, at++);
  }
  put_bits(&bits, 0, 7);
  free(index);
  return bits.length;
}

static void expand(uint8_t *packed, uint8_t *text, int size) {
  Bits bits = {packed};
  for (int at = 0; at < size;) {
    if (get_bits(&bits, 1)) {
      int length = get_gamma(&bits) + SHORTEST - 1, distance = get_gamma(&bits);
      for (; length--; at++) text[at] = text[at - distance];
    } else {
      text[at++] = get_bits(&bits, 8);
    }
  }
}

// Words from a vocabulary in which the first ones are the most common.
static void make_text(uint8_t *text, int size) {
  static char words[400][10];
  for (int i = 0; i < 400; i++) {
    for (int length = 2 + random_below(7); length--;) words[i][length] = "etaoinshrdlucmfw"[random_below(16)];
  }
  for (int at = 0; at < size;) {
    for (const char *word = words[random_below(1 + random_below(400))]; *word && at < size;) text[at++] = *word++;
    if (at < size) text[at++] = random_below(12) ? ' ' : '\n';
  }
}

int main(int argc, char **argv) {
  int size = 12000 * read_scale(argc, argv);
  uint8_t *text = calloc(size + SHORTEST, 1), *packed = malloc(2 * size), *copy = malloc(size);
  make_text(text, size);
  size_t length = compress(text, size, packed);
  expand(packed, copy, size);
  printf("%d bytes became %zu\n", size, length);
  return memcmp(text, copy, size) != 0;
}
