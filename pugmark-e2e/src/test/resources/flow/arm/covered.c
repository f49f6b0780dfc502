// Some of this never runs. With BARE it needs no C library.
static volatile int rounds = 40;
static volatile int sink;

static inline int clamp(int value, int most)
{
    if (value > most)
        return most;
    if (value < -1000)
        return -sink; // never
    return value;
}

__attribute__((noinline)) int never_called(int n)
{
    while (n > 3)
        n -= sink; // never
    return n;
}

__attribute__((noinline)) static int fibonacci(int n)
{
    if (n < 2)
        return n;
    int one = fibonacci(n - 1);
    sink = one;
    int other = fibonacci(n - 2);
    sink = other;
    return one + other;
}

__attribute__((noinline)) int drain(void)
{
    while (sink > 0)
        sink = sink / 2;
    return sink;
}

__attribute__((noinline)) static int classify(int n)
{
    switch (n % 4) {
    case 0:
        sink = 10;
        break;
    case 1:
        sink += 3;
        break;
    case -2:
        sink = never_called(n); // never
        break;
    default:
        sink ^= n;
    }
    return sink;
}

int main(void)
{
    int sum = 0;
    for (int i = 0; i < rounds; i++) {
        if (i % 5 == 0) // a fifth
            sum += fibonacci(i % 7);
        else if (i > 1000 && sink)
            sum = never_called(sum); // never
        sum += clamp(classify(i), 12);
        for (int j = 0; j < rounds / 8; j++) sink += j;
        sum += drain();
    }
    sink = sum;
    return 0;
}

#ifdef BARE
__asm__(".globl _start\n_start: bl main\n mov x8, #93\n svc #0");
#endif
