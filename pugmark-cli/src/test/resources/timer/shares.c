// Spends planted times in a thread, a child's new program and short bursts, and prints them in nanoseconds.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long used(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

#define WORK(name)                                                        \
    __attribute__((noipa)) long name(long micros) {                       \
        long start = used();                                              \
        while (used() - start < micros * 1000)                            \
            for (volatile int i = 0; i < 50000; i++) {}                   \
        return used() - start;                                            \
    }
WORK(in_main)
WORK(in_thread)
WORK(after_exec)
WORK(in_bursts)

__attribute__((noipa)) int asleep(void) { return usleep(400000) + 1; }

static void *thread(void *unused) {
    pthread_setname_np(pthread_self(), "renamed");
    printf("in_thread %ld\n", in_thread(300000));
    return unused;
}

int main(int count, char **words) {
    setlinebuf(stdout);
    if (count > 1) return printf("after_exec %ld\n", after_exec(300000)) < 0;
    pthread_t other;
    pthread_create(&other, NULL, thread, NULL);
    if (fork() == 0) execl(words[0], words[0], "child", NULL);
    printf("in_main %ld\n", in_main(600000));
    pthread_join(other, NULL);
    wait(NULL);
    long bursts = 0;
    for (int i = 0; i < 200; i++) {
        bursts += in_bursts(1500);
        usleep(1500);
    }
    printf("in_bursts %ld\n", bursts);
    return asleep() + 6;
}
