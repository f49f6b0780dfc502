// Single-steps itself. For each instruction it writes the registers, the calls that are open, and the stack.
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <ucontext.h>
#define OWN __attribute__((noipa))

extern char *__libc_stack_end;
static FILE *out;
static long open_calls[64], depth, last_ip, last_sp;
static char other_stack[1 << 16];
volatile long sink;

static void step(int signal, siginfo_t *info, void *context) {
    greg_t *r = ((ucontext_t *)context)->uc_mcontext.gregs;
    long ip = r[REG_RIP], sp = r[REG_RSP], top = *(long *)sp;
    if (sp == last_sp - 8 && top > last_ip && top <= last_ip + 8 && ip != top) open_calls[depth++] = top;
    if (depth > 0 && sp == last_sp + 8 && ip == open_calls[depth - 1]) depth--;
    last_ip = ip, last_sp = sp;
    long head[] = {r[REG_RBP], sp, ip, depth, (((long)__libc_stack_end - sp) + 7) / 8};
    fwrite(head, 8, 5, out);
    fwrite(open_calls, 8, depth, out);
    fwrite((void *)sp, 8, head[4], out);
}

OWN long leaf(long n) { return n * 3 + sink; }
OWN long buffered(long n) { volatile long words[9]; words[n & 7] = n; return leaf(n) + words[n & 7]; }
OWN long saving(long a, long b) { long x = leaf(a), y = buffered(b), z = leaf(x); return x * y + z + a + b; }
OWN long pointed_at(long n) { return sink + n; }
long (*volatile pointer)(long) = pointed_at;
OWN long indirect(long n) { volatile long words[3]; words[0] = n; return pointer(n) + words[0]; }
OWN long tail_called(long n) { return sink - n; }
OWN long tail_calling(long n) { sink++; return tail_called(n); }
OWN long sized(long n) { volatile long words[n + 1]; words[n] = n; return saving(n, 2) + words[n]; }
OWN long recursive(long n) { if (n == 0) return indirect(n); long inner = recursive(n - 1); sink = inner; return inner + n; }
OWN void work(void) { for (long i = 0; i < 2; i++) sink = sized(i) + recursive(2) + tail_calling(i); }

int main(int count, char **words) {
    out = fopen(words[1], "w");
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, 0);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = step, .sa_flags = SA_SIGINFO | SA_ONSTACK}, 0);
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | 0x100);
    work();
    for (int i = 0; i < 8; i++) sink++;
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~0x100L);
    return fclose(out);
}
