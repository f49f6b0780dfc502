// A program without a C library. Each SEED gives other code at the same addresses.
#define KEEP __attribute__((noinline, noipa))
#define JOIN(a, b) a##b
#define OWN(name, seed) JOIN(name, seed)

static volatile unsigned state = SEED;

static KEEP unsigned next(void) {
#if SEED % 2
    if (state % 3 == SEED % 3) state += 7;
#endif
    __asm__ volatile(".rept %0\nnop\n.endr" ::"i"(SEED));
    return (state = state * 1103515245 + 12345) >> 16;
}

static KEEP long call_kernel(long number) {
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = 0;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8) : "memory");
    return x0;
}

static KEEP unsigned fibonacci(unsigned n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2) + (state & 1); }

// Deeper than any return stack.
static KEEP unsigned descend(unsigned n) { return n == 0 ? next() : descend(n - 1) ^ state; }

static KEEP unsigned OWN(collatz, SEED)(unsigned n) {
    unsigned steps = 0;
    for (n = n % 40 + 1; n != 1; steps++) {
        if (n & 1) n = 3 * n + 1 + (state & 0); else n /= 2;
    }
    return steps;
}

static KEEP unsigned shallow(unsigned n) { return fibonacci(n % 7); }

static KEEP unsigned deep(unsigned n) { return descend(n % 24) + 1; }

static KEEP unsigned ask(unsigned n) { return n + call_kernel(172) * 0; }

static unsigned (*volatile const jobs[])(unsigned) = {shallow, deep, OWN(collatz, SEED), ask};

void _start(void) {
    for (int round = 0; round < ROUNDS; round++) {
        state += jobs[next() % 4](next());
    }
    call_kernel(93);
}
