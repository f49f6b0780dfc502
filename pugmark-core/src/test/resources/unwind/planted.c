/*
 * Each function here has one caller, so each has one true stack. With an argument, on Arm, the program samples itself
 * into that file, which works under qemu-user: the registers as the signal context has them, a length, and the stack.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __clang__
#define FN __attribute__((noinline))
#else
#define FN __attribute__((noipa))
#endif
#define USE(x) __asm__ volatile("" : : "r"(x) : "memory")
#ifndef ROUNDS
#define ROUNDS 20000
#endif

static volatile long sink;
static volatile int samples;
static char *volatile top;
static int out = -1;

FN long leaf(long x) { return x * x / (x | 1); }
FN long small(long x) { return x & 1 ? x : leaf(x) + 1; }
FN double floats(double a, double b) { return a * small((long) a) + b * small((long) b) + a; }

FN long variadic(int count, ...)
{
    va_list list;
    va_start(list, count);
    long sum = (long) floats(va_arg(list, long), va_arg(list, long));
    va_end(list);
    return sum;
}

FN long switches(long x)
{
    switch (x % 7) {
    case 0: return variadic(2, x, x) + 1;
    case 1: return x * sink;
    case 2: sink = variadic(6, x, x, x, x, x, x); break;
    case 3: sink ^= x; break;
    case 4: return variadic(2, 1L, x) * 3;
    case 5: if (x < 0) abort();
    }
    return sink + x;
}

FN long variable_frame(long n)
{
    char *bytes = __builtin_alloca(8 + n % 64);
    USE(bytes);
    return switches(n) + bytes[0];
}

FN int compare(const void *a, const void *b) { return *(const int *) a - *(const int *) b; }

FN void sorts(long n)
{
    int cells[6] = {n, 5, n ^ 3, 1, 9, 2};
    qsort(cells, 6, sizeof *cells, compare);
    USE(cells);
}

FN void copies(long n)
{
    char from[1200], to[1200];
    USE(from);
    memcpy(to, from, 400 + n % 800);
    USE(to);
}

FN void work(void)
{
    for (long i = 0; i < ROUNDS; i++) {
        sink = variable_frame(i);
        if (i % 8 == 0) {
            sorts(i);
            copies(i);
        }
    }
    USE(0);
}

FN void plain_handler(int signal) { for (long i = 0; i < 5 * ROUNDS; i++) sink += i; }
FN void info_handler(int signal, siginfo_t *info, void *context) { for (long i = 0; i < 5 * ROUNDS; i++) sink -= i; }
FN void *in_thread(void *unused) { for (long i = 0; i < 20 * ROUNDS; i++) sink ^= i; return 0; }

FN void signals(void)
{
    raise(SIGUSR1);
    raise(SIGUSR2);
    USE(0);
}

static void mask(int how)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGALRM);
    pthread_sigmask(how, &set, 0);
}

FN void *starts(void *unused)
{
    top = (char *) __builtin_frame_address(0) + 1000;
    mask(SIG_UNBLOCK);
    in_thread(0);
    mask(SIG_BLOCK);
    return 0;
}

FN __attribute__((noreturn)) void never_returns(int least)
{
    char *own = top;
    for (int round = 0; round < 5 || (out >= 0 && samples < least); round++) {
        work();
        signals();
        pthread_t thread;
        mask(SIG_BLOCK);
        pthread_create(&thread, 0, starts, 0);
        pthread_join(thread, 0);
        top = own;
        mask(SIG_UNBLOCK);
    }
    mask(SIG_BLOCK);
    _exit(0);
}

static void sample(int signal, siginfo_t *info, void *context)
{
    mcontext_t *saved = &((ucontext_t *) context)->uc_mcontext;
#if defined __arm__
    char *registers = (char *) &saved->arm_r0, *stack = (char *) saved->arm_sp;
    long count = 16;
#else
    char *registers = 0, *stack = top;
    long count = 0;
#endif
    long length = top - stack;
    if (write(out, registers, count * sizeof(long)) < 0 || write(out, &length, sizeof length) < 0 || write(out, stack, length) != length)
        _exit(1);
    samples++;
    /* Set anew each time, so that the program gets on however slow this is. */
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 100 + samples % 37}}, 0);
}

int main(int count, char **arguments)
{
    top = (char *) arguments;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = plain_handler}, 0);
    sigaction(SIGUSR2, &(struct sigaction){.sa_sigaction = info_handler, .sa_flags = SA_SIGINFO}, 0);
    if (count > 1) {
        out = open(arguments[1], O_WRONLY | O_CREAT | O_TRUNC, 0600);
        sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = sample, .sa_flags = SA_SIGINFO | SA_RESTART}, 0);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 1000}}, 0);
    }
    never_returns(1500);
}
