// Inserts random keys into a treap, and sums it.
#include <stdio.h>

#include "../../../experiments/workloads/c/input.h"

typedef struct Node { struct Node *child[2]; uint32_t key, rank; } Node;
static Node nodes[4000];

static uint32_t rank(const Node *node) { return node ? node->rank : 0; }
static int side(const Node *node, uint32_t key) { return key > node->key; }
static Node *rotate(Node *node, int up) {
  Node *risen = node->child[up];
  node->child[up] = risen->child[!up];
  risen->child[!up] = node;
  return risen;
}
static Node *insert(Node *node, Node *leaf) {
  if (!node) return leaf;
  int way = side(node, leaf->key);
  node->child[way] = insert(node->child[way], leaf);
  return rank(node->child[way]) > rank(node) ? rotate(node, way) : node;
}
static uint32_t sum(const Node *node, uint32_t hash) {
  return node ? sum(node->child[1], mix(sum(node->child[0], hash), node->key)) : hash;
}

int main(int argc, char **argv) {
  uint32_t hash = 0;
  for (int round = read_scale(argc, argv); round--;) {
    Node *root = 0;
    for (int i = 0; i < 4000; i++) {
      nodes[i] = (Node){.key = random_below(1 << 20), .rank = random_below(1 << 20)};
      root = insert(root, nodes + i);
    }
    hash = sum(root, hash);
  }
  printf("%08x\n", hash);
}
