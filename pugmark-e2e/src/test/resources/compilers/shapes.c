// The shapes that a profile for a compiler must get right. It is compiled twice, so that two local functions share a name.
#define KEEP __attribute__((noinline))
typedef unsigned (*Step)(unsigned);

static inline unsigned mix(unsigned x) { return x & 4 ? x * 2654435761u : x ^ x >> 7; }

static inline unsigned stir(unsigned x, int times) {
    for (int i = 0; i < times; i++) x = mix(x) + mix(x + i);
    return x;
}

KEEP static unsigned namesake(unsigned x) {
    while (x % 5 != 0) x = x / 3 - (x & 1 && x > 9);
    return x + SECOND;
}

#if SECOND
unsigned other(unsigned x) { return x % 3 ? namesake(x) : stir(x, x & 3); }
#else
unsigned other(unsigned);
unsigned numbers[96];
volatile int rounds = 150;
volatile unsigned result;

KEEP unsigned sum(int count) {
    unsigned total = 0;
    for (int i = 0; i < count; i++) total += numbers[i] * 3;
    return total;
}

KEEP unsigned twice(unsigned x) { return 2 * x + 1; }

KEEP unsigned never(unsigned x) { return stir(x, 9); }

KEEP unsigned choose(unsigned x) {
    switch (x >> 9 & 7) {
        case 0: return twice(x) + 1;
        case 1: return x / 7;
        case 2: return other(x);
        case 3: result = x; return 5;
        case 5: return sum(x & 63) ^ x;
        case 6: return x % 11;
        default: return stir(x, 2);
    }
}

KEEP unsigned work(unsigned x) {
    volatile Step steps[3];
    steps[0] = twice, steps[1] = namesake, steps[2] = other;
    for (int i = 0; i < rounds; i++) {
        x = stir(x + i, i % 7) + choose(x);
        numbers[i % 96] = x;
        if (x == 77) x = never(x);
        x += steps[(x >> 5) % 3](x) + sum(i % 96);
    }
    return x;
}

__attribute__((force_align_arg_pointer)) void _start(void) {
    result = work(1);
    __asm__ volatile("syscall" : : "a"(60), "D"(0));
}
#endif
