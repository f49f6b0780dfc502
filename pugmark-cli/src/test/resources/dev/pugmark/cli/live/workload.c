// workload spin MS | timed MILLIONS | threads MS | faults PAGES | physical PAGES
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static long cpu_millis(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

__attribute__((noinline)) void hot(long millis) {
    for (long end = cpu_millis() + millis; cpu_millis() < end;)
        for (volatile long i = 0; i < 300000; i++) {}
}

__attribute__((noinline)) void *worker(void *unused) {
    hot(20);
    return unused;
}

// Does a fixed amount of work, and prints how many microseconds it took.
static void timed(long millions) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    uint64_t state = 1;
    for (long i = 0; i < millions * 1000000; i++) {
        state *= 6364136223846793005UL;
        __asm__ volatile("" : "+r"(state));
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%ld\n", (end.tv_sec - start.tv_sec) * 1000000 + (end.tv_nsec - start.tv_nsec) / 1000);
}

// Touches fresh pages, in batches so that a million faults need little memory.
static void faults(long pages, int print) {
    long size = getpagesize();
    int pagemap = open("/proc/self/pagemap", O_RDONLY);
    for (long batch; (batch = pages < 10000 ? pages : 10000) > 0; pages -= batch) {
        volatile char *memory = mmap(0, batch * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise((void *) memory, batch * size, MADV_NOHUGEPAGE);
        for (long i = 0; i < batch; i++) memory[i * size + 24] = 1;
        for (long i = 0; print && i < batch; i++) {
            uint64_t entry;
            if (pread(pagemap, &entry, 8, ((uintptr_t) memory / size + i) * 8) != 8) exit(1);
            printf("%lx\n", (entry & ((1UL << 55) - 1)) * size + 24);
        }
        munmap((void *) memory, batch * size);
    }
}

int main(int argc, char **argv) {
    long amount = argc > 2 ? atol(argv[2]) : 0;
    if (!strcmp(argv[1], "spin")) {
        hot(amount);
    } else if (!strcmp(argv[1], "timed")) {
        timed(amount);
    } else if (!strcmp(argv[1], "threads")) {
        for (; amount > 0; amount -= 20) {
            pthread_t thread;
            pthread_create(&thread, 0, worker, 0);
            pthread_join(thread, 0);
        }
    } else {
        faults(amount, !strcmp(argv[1], "physical"));
    }
    return 0;
}
