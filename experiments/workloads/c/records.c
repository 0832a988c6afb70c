// Decodes a stream of records, as the parsers do that are generated from a schema: each of 256 kinds of record has
// a function of its own, which calls the same few readers for its fields. A few kinds are common and most are
// rare. Inlining the readers helps the common ones; inlining them everywhere overflows the instruction cache.
#include <stdio.h>

#include "input.h"

enum { KINDS = 256, FIELDS = 8, RECORDS = 1 << 14, SAMPLES = 1 << 8 };

typedef struct { uint32_t low, high, sum, hash; } Column;

static Column columns[FIELDS];

static uint32_t load(const uint8_t *at) {
  uint32_t word;
  __builtin_memcpy(&word, at, sizeof word);
  return word;
}

// Each reader takes a field of four bytes, adds it to its column, and gives the place of the next.
static const uint8_t *read_count(const uint8_t *at, Column *column, uint32_t salt) {
  uint32_t word = load(at), value = (word & 0x7f) | (word >> 1 & 0x3f80) | (word >> 2 & 0x1fc000);
  column->low = value < column->low ? value : column->low;
  column->high = value > column->high ? value : column->high;
  column->sum += value ^ salt;
  return at + 4;
}

static const uint8_t *read_change(const uint8_t *at, Column *column, uint32_t salt) {
  uint32_t word = load(at), change = word >> 1 ^ -(word & 1);
  column->sum += change;
  column->high |= change & salt;
  column->hash ^= column->sum + salt;
  return at + 4;
}

#define FIELD(kind, n) at = (((kind) >> (n) ^ (n)) & 1 ? read_count : read_change)(at, columns + (n), 977 * (kind) + (n));
#define DECODER(kind)                                                         \
  static const uint8_t *decode_##kind(const uint8_t *at) {                    \
    FIELD(kind, 0) FIELD(kind, 1) FIELD(kind, 2) FIELD(kind, 3)               \
    FIELD(kind, 4) FIELD(kind, 5) FIELD(kind, 6) FIELD(kind, 7) return at;    \
  }
#define ENTRY(kind) decode_##kind,
#define SIXTEEN(DO, h) \
  DO(h##0) DO(h##1) DO(h##2) DO(h##3) DO(h##4) DO(h##5) DO(h##6) DO(h##7) \
  DO(h##8) DO(h##9) DO(h##a) DO(h##b) DO(h##c) DO(h##d) DO(h##e) DO(h##f)
#define EVERY_KIND(DO) \
  SIXTEEN(DO, 0x0) SIXTEEN(DO, 0x1) SIXTEEN(DO, 0x2) SIXTEEN(DO, 0x3) SIXTEEN(DO, 0x4) SIXTEEN(DO, 0x5) \
  SIXTEEN(DO, 0x6) SIXTEEN(DO, 0x7) SIXTEEN(DO, 0x8) SIXTEEN(DO, 0x9) SIXTEEN(DO, 0xa) SIXTEEN(DO, 0xb) \
  SIXTEEN(DO, 0xc) SIXTEEN(DO, 0xd) SIXTEEN(DO, 0xe) SIXTEEN(DO, 0xf)

EVERY_KIND(DECODER)
static const uint8_t *(*const decoders[KINDS])(const uint8_t *) = {EVERY_KIND(ENTRY)};

int main(int argc, char **argv) {
  int scale = read_scale(argc, argv);
  static uint8_t samples[SAMPLES][FIELDS * 4];
  for (int i = 0; i < SAMPLES; i++)
    for (int byte = 0; byte < FIELDS * 4; byte++) samples[i][byte] = random_below(256);

  for (int i = 0; i < RECORDS * scale; i++) {
    uint32_t drawn = random_below(8 * KINDS);
    decoders[drawn / 8 >> drawn % 8](samples[i % SAMPLES]);
  }
  uint32_t hash = 0;
  for (int n = 0; n < FIELDS; n++) hash = mix(mix(mix(mix(hash, columns[n].low), columns[n].high), columns[n].sum), columns[n].hash);
  printf("%08x\n", hash);
}
