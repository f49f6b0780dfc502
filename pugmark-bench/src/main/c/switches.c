/* "pingpong" prints the nanoseconds of a round trip through two pipes.
 * "idle N" parks N threads, and prints the percent of a core that its parent then uses. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static void *park(void *unused) {
    pause();
    return unused;
}

static double parent_nanos(void) {
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(getppid(), &clock) || clock_gettime(clock, &time)) exit(1);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(int count, char **arguments) {
    if (count > 2) {
        pthread_t thread;
        for (int i = atoi(arguments[2]); i > 0; i--)
            if (pthread_create(&thread, NULL, park, NULL)) return 1;
        sleep(4);
        double used = parent_nanos(), start = now();
        sleep(4);
        printf("%.2f\n", 100 * (parent_nanos() - used) / (now() - start));
        return 0;
    }
    int there[2], back[2];
    char byte = 0;
    if (pipe(there) || pipe(back)) return 1;
    if (fork() == 0) {
        close(there[1]);
        while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1) {}
        return 0;
    }
    long trips = 0;
    double start = now();
    for (; trips % 1000 || now() - start < 3e9; trips++)
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1) return 1;
    printf("%.0f\n", (now() - start) / trips);
    return 0;
}
