/* Spends some seconds in known stacks. Each language's program has the same functions. */
#include <stdlib.h>
#include <time.h>

#define PLANTED __attribute__((noipa))

PLANTED long p_inner(long x) { return x * 31 + 7; }
PLANTED long p_middle(long x) { return p_inner(x) + p_inner(x >> 3); }
PLANTED long p_outer(long x) {
    for (int i = 0; i < 100000; i++) x += p_middle(x);
    return x;
}
PLANTED long p_spin(long x) {
    for (int i = 0; i < 300000; i++) x = x * 31 + (x >> 7);
    return x;
}
PLANTED long p_deep(int depth, long x) {
    volatile long result = depth == 1 ? p_spin(x) : p_deep(depth - 1, x);
    return result;
}
PLANTED int p_compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
PLANTED long p_sort(void) {
    static int numbers[5000];
    for (int i = 0; i < 5000; i++) numbers[i] = i * 7919 % 5003;
    qsort(numbers, 5000, sizeof(int), p_compare);
    return numbers[9];
}
PLANTED long p_work(int seconds) {
    long x = 1;
    while (clock() < seconds * CLOCKS_PER_SEC) x += p_outer(x) + p_deep(20, x) + p_sort();
    return x;
}
int main(int count, char **words) { return count < 2 || p_work(atoi(words[1])) == 42; }
