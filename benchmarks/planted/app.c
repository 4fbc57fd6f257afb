// A small program, in which planted_causes.py plants regressions by changing the constants.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECKSUM_ROUNDS 4
#define SORTS 0
#define BUFFER_MB 2
#define TABLE_MB 60

enum { kValues = 100000 };
static uint32_t values[kValues];

__attribute__((noinline)) static void generate(void) {
  uint32_t state = 1;
  for (int i = 0; i < 400 * kValues; ++i)
    values[i % kValues] = state = state * 1664525 + 1013904223;
}

__attribute__((noinline)) static uint32_t checksum(void) {
  uint32_t sum = 0;
  for (int i = 0; i < CHECKSUM_ROUNDS * 10 * kValues; ++i) sum = sum * 31 + values[i % kValues];
  return sum;
}

// Its time is spent in the C library.
__attribute__((noinline)) static uint32_t find_median(void) {
  static uint32_t sorted[kValues];
  for (int i = 0; i < SORTS; ++i) {
    memcpy(sorted, values, sizeof values);
    qsort(sorted, kValues, sizeof *sorted, (int (*)(const void*, const void*))strcmp);
  }
  return sorted[kValues / 2];
}

__attribute__((noinline)) static char* fill(size_t bytes) {
  char* buffer = malloc(bytes);
  memset(buffer, 1, bytes);
  __asm__ volatile("" : : "r"(buffer) : "memory");
  return buffer;
}

__attribute__((noinline)) static char buffer_output(void) {
  static volatile char buffer[BUFFER_MB << 20];
  for (size_t i = 0; i < sizeof buffer; i += 512) buffer[i] = (char)i;
  return buffer[0];
}

int main(void) {
  const char* table = fill(TABLE_MB << 20);
  generate();
  printf("%u %u %d %d\n", checksum(), find_median(), buffer_output(), table[0]);
}
