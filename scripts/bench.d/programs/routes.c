// Finds cheapest routes over a random map under three tariffs. A larger program is several copies of this file,
// each compiled with another COPY; every copy runs before the `main` of the first.
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 64, PLACES = SIDE * SIDE, ROUTES = 6 };

typedef struct { int place, cost; } Visit;
typedef struct { Visit *items; int count, room; } Heap;
typedef int (*Tariff)(int from, int to);

static int heights[PLACES], best[PLACES];
static unsigned state = 1 + COPY;

static int below(int limit) { return ((state = state * 1664525 + 1013904223) >> 8) % limit; }
static int climb(int from, int to) { return heights[to] - heights[from]; }
static int walking(int from, int to) { return 3 + abs(climb(from, to)); }
static int cycling(int from, int to) { return climb(from, to) > 0 ? 1 + 3 * climb(from, to) : 1; }
static int driving(int from, int to) { return abs(climb(from, to)) > 12 ? 90 : 2; }

static int is_cheaper(const Heap *heap, int a, int b) { return heap->items[a].cost < heap->items[b].cost; }

static void swap(Heap *heap, int a, int b) {
    Visit kept = heap->items[a];
    heap->items[a] = heap->items[b];
    heap->items[b] = kept;
}

static void push(Heap *heap, Visit visit) {
    if (heap->count == heap->room) heap->items = realloc(heap->items, (heap->room = 2 * heap->room + 8) * sizeof visit);
    int at = heap->count++;
    for (heap->items[at] = visit; at && is_cheaper(heap, at, (at - 1) / 2); at = (at - 1) / 2) swap(heap, at, (at - 1) / 2);
}

static Visit pop(Heap *heap) {
    swap(heap, 0, --heap->count);
    for (int at = 0, child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && is_cheaper(heap, child + 1, child);
        if (!is_cheaper(heap, child, at)) break;
        swap(heap, at, child);
    }
    return heap->items[heap->count];
}

static void relax(Heap *heap, Visit from, int x, int y, Tariff tariff) {
    if (x < 0 || x >= SIDE || y < 0 || y >= SIDE) return;
    Visit to = {y * SIDE + x, from.cost + tariff(from.place, y * SIDE + x)};
    if (to.cost >= best[to.place]) return;
    best[to.place] = to.cost;
    push(heap, to);
}

static int cheapest(int start, int goal, Tariff tariff) {
    Heap heap = {0};
    for (int place = 0; place < PLACES; place++) best[place] = place == start ? 0 : 1 << 30;
    for (push(&heap, (Visit){start, 0}); heap.count;) {
        Visit here = pop(&heap);
        if (here.place == goal) break;
        int x = here.place % SIDE, y = here.place / SIDE;
        for (int step = -1; step <= 1; step += 2) {
            relax(&heap, here, x + step, y, tariff);
            relax(&heap, here, x, y + step, tariff);
        }
    }
    free(heap.items);
    return best[goal];
}

static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

__attribute__((constructor)) static void report(void) {
    static const Tariff tariffs[] = {walking, cycling, driving};
    int costs[ROUTES];
    for (int place = 0; place < PLACES; place++) heights[place] = below(20);
    for (int route = 0; route < ROUTES; route++) {
        int start = below(PLACES);
        costs[route] = cheapest(start, below(PLACES), tariffs[route % 3]);
    }
    qsort(costs, ROUTES, sizeof *costs, ascending);
    printf("%d to %d\n", costs[0], costs[ROUTES - 1]);
}

#if COPY == 1
int main(void) { return 0; }
#endif
