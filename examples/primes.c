// The program behind examples/primes.data. examples/record remakes both.
// It uses no C library, so that its recording needs no file but this program's own.

static inline int divides(unsigned divisor, unsigned n) { return n % divisor == 0; }

__attribute__((noipa)) int is_prime(unsigned n) {
    for (unsigned divisor = 2; divisor * divisor <= n; divisor++)
        if (divides(divisor, n)) return 0;
    return n > 1;
}

__attribute__((noipa)) int count_primes(unsigned limit) {
    int count = 0;
    for (unsigned n = 0; n < limit; n++) count += is_prime(n);
    return count;
}

__attribute__((noipa)) int count_twins(unsigned limit) {
    int count = 0;
    for (unsigned n = 0; n < limit; n++) count += is_prime(n) && is_prime(n + 2);
    return count;
}

int main(void) { return count_primes(2000000) + count_twins(1000000) == 148933 + 8169 ? 0 : 1; }

__asm__(".text; .globl _start; .type _start, @function\n"
        "_start: .cfi_startproc; .cfi_undefined rip\n"
        "  call main; mov %eax, %edi; mov $60, %eax; syscall\n"
        ".cfi_endproc; .size _start, . - _start");
