// Interprets a random program for a stack machine, through a table of functions.
#include <stdio.h>

#include "../../../experiments/workloads/c/input.h"

static uint32_t stack[256];
static uint8_t top;

static void push(uint32_t value) { stack[++top] = value; }
static uint32_t pop(void) { return stack[top--]; }
static void literal(uint32_t operand) { push(operand); }
static void add(uint32_t operand) { push(pop() + pop() + operand); }
static void scramble(uint32_t operand) { push(mix(pop(), operand)); }
static void pick(uint32_t operand) { push(stack[(uint8_t)(top - operand)]); }
static void shift(uint32_t operand) { uint32_t value = pop(); push(value ^ value >> operand); }
static void (*const operations[])(uint32_t) = {literal, add, scramble, pick, shift, add};

int main(int argc, char **argv) {
  int rounds = 1000 * read_scale(argc, argv);
  uint8_t code[60];
  for (int at = 0; at < 60; at++) code[at] = random_below(6);
  while (rounds--)
    for (int at = 0; at < 60; at++) operations[code[at]](at % 31);
  printf("%08x\n", pop());
}
