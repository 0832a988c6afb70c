// Plays Conway's Life on a torus.
#include <stdio.h>

#include "../../../experiments/workloads/c/input.h"

enum { SIDE = 48 };
static uint8_t boards[2][SIDE][SIDE];

static int wrap(int at) { return at < 0 ? at + SIDE : at >= SIDE ? at - SIDE : at; }
static int alive(int board, int x, int y) { return boards[board][wrap(y)][wrap(x)]; }
static int row(int board, int x, int y) { return alive(board, x - 1, y) + alive(board, x, y) + alive(board, x + 1, y); }
static int survives(int self, int around) { return around == 3 || (self && around == 4); }

int main(int argc, char **argv) {
  uint32_t hash = 0;
  for (int turn = 0, turns = 4 * read_scale(argc, argv); turn < turns; turn++) {
    int old = turn & 1;
    for (int seed = 0; seed < 40; seed++) boards[old][random_below(SIDE)][random_below(SIDE)] = 1;
    for (int y = 0; y < SIDE; y++)
      for (int x = 0; x < SIDE; x++) {
        boards[!old][y][x] = survives(alive(old, x, y), row(old, x, y - 1) + row(old, x, y) + row(old, x, y + 1));
        hash += boards[!old][y][x];
      }
  }
  printf("%u\n", hash);
}
