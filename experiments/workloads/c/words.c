// Counts words with containers that take callbacks, as C libraries do: a hash map, and a heap to rank with.
#include <stdbool.h>
#include <stdio.h>

#include "input.h"

typedef struct { const char *start; size_t length; } Slice;
typedef struct { const void *key; uint32_t hash; int count; } Entry;
typedef struct {
  Entry *entries;
  size_t capacity, used;
  uint32_t (*hash)(const void *key);
  bool (*equal)(const void *a, const void *b);
} Map;
typedef struct { Entry *items; size_t length; int (*compare)(const Entry *a, const Entry *b); } Heap;

static Entry *probe(const Map *map, const void *key, uint32_t hash) {
  for (size_t at = hash;; at++) {
    Entry *entry = &map->entries[at & (map->capacity - 1)];
    if (!entry->key || (entry->hash == hash && map->equal(entry->key, key))) return entry;
  }
}

static void grow(Map *map) {
  Map old = *map;
  map->capacity = old.capacity ? 2 * old.capacity : 16;
  map->entries = calloc(map->capacity, sizeof(Entry));
  for (Entry *entry = old.entries; entry < old.entries + old.capacity; entry++) {
    if (entry->key) *probe(map, entry->key, entry->hash) = *entry;
  }
  free(old.entries);
}

static void count(Map *map, const void *key) {
  if (4 * map->used >= 3 * map->capacity) grow(map);
  uint32_t hash = map->hash(key);
  Entry *entry = probe(map, key, hash);
  if (!entry->key) {
    *entry = (Entry){key, hash, 0};
    map->used++;
  }
  entry->count++;
}

static void swap(Entry *a, Entry *b) {
  Entry kept = *a;
  *a = *b;
  *b = kept;
}

static bool before(const Heap *heap, size_t a, size_t b) { return heap->compare(&heap->items[a], &heap->items[b]) < 0; }

static void push(Heap *heap, Entry entry) {
  size_t at = heap->length++;
  heap->items[at] = entry;
  for (; at > 0 && before(heap, at, (at - 1) / 2); at = (at - 1) / 2) swap(&heap->items[at], &heap->items[(at - 1) / 2]);
}

static Entry pop(Heap *heap) {
  swap(&heap->items[0], &heap->items[--heap->length]);
  for (size_t at = 0, child = 1; child < heap->length; at = child, child = 2 * at + 1) {
    if (child + 1 < heap->length && before(heap, child + 1, child)) child++;
    if (!before(heap, child, at)) break;
    swap(&heap->items[at], &heap->items[child]);
  }
  return heap->items[heap->length];
}

static int compare_slices(Slice a, Slice b) {
  int order = memcmp(a.start, b.start, a.length < b.length ? a.length : b.length);
  return order ? order : (int)a.length - (int)b.length;
}

static uint32_t hash_word(const void *key) {
  const Slice *word = key;
  uint32_t hash = 2166136261u;
  for (size_t i = 0; i < word->length; i++) hash = mix(hash, word->start[i]);
  return hash ^ hash >> 15;
}

static bool same_word(const void *a, const void *b) { return compare_slices(*(const Slice *)a, *(const Slice *)b) == 0; }
static uint32_t hash_shape(const void *key) { return mix(((const Slice *)key)->length, *((const Slice *)key)->start); }

static bool same_shape(const void *a, const void *b) {
  const Slice *x = a, *y = b;
  return x->length == y->length && *x->start == *y->start;
}

static int by_count(const Entry *a, const Entry *b) {
  return a->count != b->count ? b->count - a->count : compare_slices(*(const Slice *)a->key, *(const Slice *)b->key);
}

static bool is_letter(char c) { return c >= 'a' && c <= 'z'; }

static Slice next_word(const char **cursor) {
  while (**cursor && !is_letter(**cursor)) ++*cursor;
  const char *start = *cursor;
  while (is_letter(**cursor)) ++*cursor;
  return (Slice){start, *cursor - start};
}

static void report(const char *title, const Map *map) {
  Heap heap = {malloc(map->used * sizeof(Entry)), 0, by_count};
  for (size_t i = 0; i < map->capacity; i++) {
    if (map->entries[i].key) push(&heap, map->entries[i]);
  }
  uint32_t hash = 0;
  while (heap.length) hash = mix(hash, pop(&heap).hash);
  printf("%zu %s, ranking %08x\n", map->used, title, hash);
  free(heap.items);
}

int main(int argc, char **argv) {
  int total = 3000 * read_scale(argc, argv);
  char *text = calloc(total, 8), *end = text;
  for (int i = 0; i < total; i++) {
    for (int length = 1 + random_below(6); length--;) *end++ = "etaoinsr"[random_below(1 + random_below(8))];
    *end++ = ' ';
  }
  Slice *slices = malloc(total * sizeof(Slice));
  Map words = {.hash = hash_word, .equal = same_word}, shapes = {.hash = hash_shape, .equal = same_shape};
  const char *cursor = text;
  for (int i = 0; i < total; i++) {
    slices[i] = next_word(&cursor);
    count(&words, &slices[i]);
    count(&shapes, &slices[i]);
  }
  report("words", &words);
  report("shapes", &shapes);
}
