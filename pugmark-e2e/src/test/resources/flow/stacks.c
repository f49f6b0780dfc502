// Leaves and changes its stack in every way. A call of at_X_Y must have p_X and then p_Y as its only callers named p_*.
// With -DGUEST it runs as a guest's init, adds tasks, and prints the switches that the kernel recorded meanwhile.
#define _GNU_SOURCE
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define FUNCTION __attribute__((noipa)) static void
#define AT(name) FUNCTION at_##name(void) { __asm__ volatile("nop"); }
typedef void (*Mark)(void);

__attribute__((noipa)) void trace_begin(void) { __asm__ volatile("nop"); }
__attribute__((noipa)) void trace_end(void) { __asm__ volatile("nop; nop"); }

// longjmp, into the middle of a recursion
AT(jumps) AT(jumps_down_down) AT(jumps_down)
static jmp_buf middle;
FUNCTION p_down(int depth) {
    if (depth == 2 && setjmp(middle)) {
        at_jumps_down_down();
        return;
    }
    if (depth == 5) longjmp(middle, 1);
    p_down(depth + 1);
    if (depth == 1) at_jumps_down();
}
FUNCTION p_jumps(void) {
    p_down(1);
    at_jumps();
}

// Signals: nested, left by siglongjmp, and one whose handler skips the instruction that faulted
AT(signals) AT(signals_outer) AT(signals_outer_inner) AT(signals_fault_escape) AT(signals_fault_mend) AT(signals_fault)
static sigjmp_buf safe;
#ifdef __x86_64__
static void handle(int number, void *handler) {
    sigaction(number, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
}
#define FAULT "movb %%al, (%0)"
#define SKIP(context) ((context)->uc_mcontext.gregs[REG_RIP] += 2)
#else
// The kernel's own way back from a handler is in the vDSO, of which there is no file.
__asm__(".type restore, %function\nrestore: mov x8, #139\nsvc #0\n.size restore, 8");
void restore(void);
static void handle(int number, void *handler) {
    long action[] = {(long)handler, SA_SIGINFO | SA_RESTART | 0x04000000, (long)restore, 0};
    syscall(SYS_rt_sigaction, number, action, NULL, 8);
}
#define FAULT "strb wzr, [%0]"
#define SKIP(context) ((context)->uc_mcontext.pc += 4)
#endif
FUNCTION p_inner(void) { at_signals_outer_inner(); }
FUNCTION p_outer(void) {
    raise(SIGUSR2);
    at_signals_outer();
}
FUNCTION p_escape(void) {
    at_signals_fault_escape();
    siglongjmp(safe, 1);
}
FUNCTION p_mend(int number, siginfo_t *info, ucontext_t *context) {
    at_signals_fault_mend();
    SKIP(context);
}
FUNCTION p_fault(void) {
    __asm__ volatile(FAULT ::
#ifdef __x86_64__
                     "a"
#else
                     "r"
#endif
                     (0L) : "memory");
    at_signals_fault();
}
FUNCTION p_signals(void) {
    handle(SIGUSR1, p_outer);
    handle(SIGUSR2, p_inner);
    raise(SIGUSR1);
    at_signals();
    handle(SIGSEGV, p_escape);
    if (!sigsetjmp(safe, 1)) p_fault();
    at_signals();
    handle(SIGSEGV, p_mend);
    p_fault();
}

// swapcontext. All switches are made in one place, so the first returns after each fit every stack.
AT(contexts) AT(red) AT(red_deep) AT(blue) AT(blue_deep)
static char stacks[5][1 << 16] __attribute__((aligned(16)));
static ucontext_t contexts[4];
static int current;
FUNCTION turn_to(int next) {
    int last = current;
    current = next;
    swapcontext(&contexts[last], &contexts[next]);
}
FUNCTION p_deep(int next, Mark mark) {
    turn_to(next);
    mark();
}
FUNCTION p_red(void) {
    for (int i = 0; i < 3; i++) {
        p_deep(i % 2 ? 0 : 2, at_red_deep);
        at_red();
    }
    current = 0;
}
FUNCTION p_blue(void) {
    for (;;) {
        p_deep(0, at_blue_deep);
        at_blue();
    }
}
FUNCTION p_contexts(void) {
    for (int i = 1; i < 4; i++) {
        getcontext(&contexts[i]);
        contexts[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
        contexts[i].uc_link = &contexts[0];
        makecontext(&contexts[i], i == 1 ? p_red : p_blue, 0);
    }
    for (const char *next = "3132121312"; *next; next++) {
        turn_to(*next - '0');
        at_contexts();
    }
}

// Coroutines with a switch of their own, which no name gives away
AT(fibers) AT(green) AT(green_deeper)
void hop(void **from, void *to);
#ifdef __x86_64__
__asm__(".type hop, @function\nhop: push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret\n.size hop, . - hop");
enum { SAVED = 8, LINK = 6 };
#else
__asm__(".type hop, %function\nhop: stp x29, x30, [sp, -48]!; stp x19, x20, [sp, 16]; stp x21, x22, [sp, 32]\n"
        "mov x2, sp; str x2, [x0]; mov sp, x1\n"
        "ldp x19, x20, [sp, 16]; ldp x21, x22, [sp, 32]; ldp x29, x30, [sp], 48; ret\n.size hop, . - hop");
enum { SAVED = 6, LINK = 1 };
#endif
static void *fibers[2];
FUNCTION leave_fiber(int own) { hop(&fibers[own], fibers[!own]); }
FUNCTION p_deeper(void) {
    leave_fiber(1);
    at_green_deeper();
}
FUNCTION p_green(void) {
    for (;;) {
        p_deeper();
        leave_fiber(1);
        at_green();
    }
}
FUNCTION p_fibers(void) {
    void **top = (void **)(stacks[4] + sizeof stacks[4]) - SAVED;
    top[LINK] = p_green;
    fibers[1] = top;
    for (int i = 0; i < 6; i++) {
        leave_fiber(0);
        at_fibers();
    }
}

FUNCTION alone(void) {
    p_jumps();
    p_signals();
    p_contexts();
    p_fibers();
}

#ifndef GUEST
int main(void) {
    trace_begin();
    alone();
    trace_end();
}
#else
// Two children wait in the same calls, one spins until it is preempted, and one takes a timer's signals.
AT(tasks) AT(tasks_left_wait) AT(tasks_right_wait) AT(tasks_spin) AT(tasks_spin_tick) AT(tasks_ticked_tick) AT(thread) AT(again)
static int pipes[3][2];
static volatile int ticks;
static Mark at_tick;
FUNCTION p_wait(int side, Mark mark) {
    for (char byte = 1; byte; mark()) {
        read(pipes[side][0], &byte, 1);
        write(pipes[2][1], &byte, 1);
    }
}
FUNCTION p_left(void) { p_wait(0, at_tasks_left_wait); }
FUNCTION p_right(void) { p_wait(1, at_tasks_right_wait); }
FUNCTION p_tick(void) {
    ticks++;
    at_tick();
    if (ticks == 3) _exit(0);
}
static void start_ticks(Mark mark) {
    at_tick = mark;
    handle(SIGALRM, p_tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 400}, {0, 400}}, NULL);
}
FUNCTION p_spin(void) {
    for (start_ticks(at_tasks_spin_tick);; at_tasks_spin()) {
        for (volatile int i = 0; i < 500; i++) {}
    }
}
FUNCTION p_ticked(void) {
    int never[2];
    pipe(never);
    start_ticks(at_tasks_ticked_tick);
    read(never[0], never, 1); // Each signal restarts it.
}
FUNCTION p_thread(void) {
    usleep(100);
    at_thread();
}
FUNCTION p_again(void) { at_again(); }
FUNCTION run_again(void) { execl("/init", "init", "again", NULL); }
FUNCTION spawn(void (*body)(void)) {
    if (fork() == 0) {
        body();
        _exit(0);
    }
}
FUNCTION p_tasks(void) {
    for (int i = 0; i < 3; i++) pipe(pipes[i]);
    spawn(p_left);
    spawn(p_right);
    spawn(p_spin);
    spawn(p_ticked);
    for (const char *side = "0110100"; *side; side++) {
        char byte = 1;
        write(pipes[*side - '0'][1], &byte, 1);
        read(pipes[2][0], &byte, 1);
        usleep(50);
    }
    for (int side = 0; side < 2; side++) write(pipes[side][1], "", 1);
    // The kernel recovers from these faults through its table of exceptions.
    write(pipes[2][1], (void *)8, 100);
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, 8, NULL, 8);
    syscall(SYS_getresuid, 8, 8, 8);
    pthread_t thread;
    pthread_create(&thread, NULL, (void *(*)(void *))p_thread, NULL);
    pthread_join(thread, NULL);
    spawn(run_again);
    while (wait(NULL) > 0) at_tasks();
}

int main(int count, char **arguments) {
    if (count > 1 && arguments[1][0] == 'a') {
        p_again();
        return 0;
    }
    char byte;
    write(1, "processor READY\n", 16);
    read(0, &byte, 1);
    struct perf_event_attr attr = {
        .size = sizeof attr, .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .context_switch = 1};
    int event = syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);
    volatile struct perf_event_mmap_page *ring = mmap(NULL, 17 * 4096, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    long first = ring->data_head; // The page fault of this first read could switch tasks.
    trace_begin();
    first = ring->data_head;
    alone();
    p_tasks();
    long last = ring->data_head;
    trace_end();
    for (long at = first; at < last;) {
        struct perf_event_header *record = (void *)((char *)ring + 4096 + at);
        if (record->misc & PERF_RECORD_MISC_SWITCH_OUT) printf("next %d\n", ((int *)(record + 1))[1]);
        at += record->size;
    }
    puts("DONE");
    fflush(stdout);
    pause();
}
#endif
