// The loops of ReadBenchmark in C: read(2) of a counter, and the bare instructions of a user-mode read.
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 1000, CALLS = 3000 };

static int fd;
static volatile uint64_t sink;

static inline uint64_t cycles(void) {
#ifdef __aarch64__
    uint64_t value;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(value));
    return value;
#else
    return __builtin_ia32_rdtsc();
#endif
}

static void system_calls(void) {
    uint64_t values[3];
    for (int i = 0; i < CALLS; i++) sink = read(fd, values, sizeof values);
}

// One stands in for the counter; the other is the clock, from which the times enabled and running come.
static void instructions(void) {
    for (int i = 0; i < CALLS; i++) {
        sink = cycles();
        sink = cycles();
    }
}

// Prints the fastest round, which other work on the machine has disturbed least.
static void measure(const char *name, void (*loop)(void)) {
    double least = 1e18;
    for (int round = 0; round < ROUNDS; round++) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        loop();
        clock_gettime(CLOCK_MONOTONIC, &end);
        double nanos = (end.tv_sec - start.tv_sec) * 1e9 + end.tv_nsec - start.tv_nsec;
        if (nanos < least) least = nanos;
    }
    printf("C %-24s min %8.1f ns/op\n", name, least / CALLS);
}

int main(void) {
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attr,
        .config = PERF_COUNT_SW_PAGE_FAULTS,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .exclude_kernel = 1,
    };
    fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    if (fd < 0) {
        perror("perf_event_open");
        return 1;
    }
    measure("system-call", system_calls);
    measure("user-mode instructions", instructions);
    return 0;
}
