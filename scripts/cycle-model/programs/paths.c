// Finds shortest paths across a grid, with a binary heap.
#include <stdio.h>

#include "../../../experiments/workloads/c/input.h"

enum { SIDE = 64, CELLS = SIDE * SIDE };
typedef struct { int cost, cell; } Entry;
static Entry heap[4 * CELLS];
static int count, weight[CELLS], best[CELLS];

static int before(int a, int b) { return heap[a].cost < heap[b].cost; }
static void swap(int a, int b) { Entry held = heap[a]; heap[a] = heap[b]; heap[b] = held; }
static void push(Entry entry) {
  heap[count] = entry;
  for (int at = count++; at && before(at, (at - 1) / 2); at = (at - 1) / 2) swap(at, (at - 1) / 2);
}
static Entry pop(void) {
  swap(0, --count);
  for (int at = 0, child; (child = 2 * at + 1) < count; at = child) {
    child += child + 1 < count && before(child + 1, child);
    if (!before(child, at)) break;
    swap(at, child);
  }
  return heap[count];
}
static void reach(int cell, int cost) {
  if (cell < 0 || cell >= CELLS || cost + weight[cell] >= best[cell]) return;
  push((Entry){best[cell] = cost + weight[cell], cell});
}

int main(int argc, char **argv) {
  uint32_t hash = 0;
  for (int round = read_scale(argc, argv); round--; hash = mix(hash, best[CELLS / 2])) {
    for (int cell = 0; cell < CELLS; cell++) weight[cell] = 1 + random_below(9), best[cell] = 1 << 30;
    for (reach(0, 0); count;) {
      Entry at = pop();
      reach(at.cell - 1, at.cost), reach(at.cell + 1, at.cost);
      reach(at.cell - SIDE, at.cost), reach(at.cell + SIDE, at.cost);
    }
  }
  printf("%08x\n", hash);
}
