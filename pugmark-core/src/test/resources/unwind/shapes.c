/* Functions of the shapes that make prologues and epilogues hard to read. It is compiled, never run. */
#define FN __attribute__((noinline))
extern long other(long, ...);
extern void use(void *);
extern void die(long) __attribute__((noreturn));

FN long leaf(long x) { return x * 3; }

FN long leaf_with_frame(long n)
{
    volatile long cells[64];
    for (long i = 0; i < n; i++)
        cells[i & 63] = i;
    return cells[3];
}

FN long shrink_wrapped(long *p)
{
    if (!p || *p == 0)
        return 0;
    long first = other(*p);
    return first + other(first, p);
}

FN long several_epilogues(long x, long (*next)(long))
{
    long y = other(x);
    if (y == 1)
        return other(x, y);
    if (y == 2)
        return next(x);
    return x + other(y);
}

FN long switches(long x, long y)
{
    switch (other(x)) {
    case 0: return other(y) + 1;
    case 1: return y * x;
    case 2: y = other(x, x); break;
    case 3: die(y);
    case 4: return other(4, y);
    case 5: y += 17; break;
    case 6: y ^= other(6); break;
    case 7: return x - 9;
    }
    return other(y) + x;
}

FN long never_returns_on_one_path(long x)
{
    if (x < 0)
        die(other(x));
    return x + 1;
}

FN long variable_frame(long n)
{
    for (long i = 1; i < n; i++) {
        char bytes[i];
        use(bytes);
    }
    use(__builtin_alloca(n));
    return n;
}

FN long large_frame(long n)
{
    char bytes[70000];
    use(bytes);
    return bytes[n];
}

FN long aligned_frame(long n)
{
    _Alignas(128) char bytes[256];
    use(bytes);
    return bytes[n];
}

FN long stack_arguments(long a, long b)
{
    return other(a, b, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, a) + other(b, a, a, a, a, a, a, a, b, b);
}

FN double saves_floats(double a, double b) { return a * other(1) + b * other(2) + a; }
