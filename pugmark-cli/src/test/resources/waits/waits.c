/* Waits in each way for a known time, and prints the nanoseconds that each function spent off the CPU. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, noclone))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ready = PTHREAD_COND_INITIALIZER, work = PTHREAD_COND_INITIALIZER;
static int is_ready, pipe_ends[2], socket_ends[2], go[2];
static volatile long sink;

static long nanos(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

static void nap(long millis) {
    nanosleep(&(struct timespec){.tv_nsec = millis * 1000000}, NULL);
}

#define TIMED(function) do { \
    long start = nanos(CLOCK_MONOTONIC) - nanos(CLOCK_THREAD_CPUTIME_ID); \
    function(); \
    printf(#function " %ld\n", nanos(CLOCK_MONOTONIC) - nanos(CLOCK_THREAD_CPUTIME_ID) - start); \
} while (0)

KEPT static void on_lock(void) { pthread_mutex_lock(&lock); sink++; }
/* Its frame has no fixed size, and a look has no frame pointer. */
KEPT static void on_pipe(void) { char bytes[1 + sink % 64]; sink += read(pipe_ends[0], bytes, 1); }
KEPT static void on_socket(void) { char byte; sink += recv(socket_ends[0], &byte, 1, 0); }
KEPT static void on_sleep(void) { nap(200); sink++; }

KEPT static void on_condition(void) {
    pthread_mutex_lock(&guard);
    while (!is_ready) pthread_cond_wait(&ready, &guard);
    pthread_mutex_unlock(&guard);
    sink++;
}

KEPT static void on_child(void) {
    pid_t child = fork();
    if (child == 0) { nap(250); _exit(0); }
    sink += waitpid(child, NULL, 0);
}

KEPT static void on_fsync(void) {
    static char block[1 << 16];
    int file = open("synced", O_WRONLY | O_CREAT, 0600);
    for (long end = nanos(CLOCK_MONOTONIC) + 200000000; nanos(CLOCK_MONOTONIC) < end;)
        sink += pwrite(file, block, sizeof block, 0) + fsync(file);
}

KEPT static void innocent(void) {
    for (long end = nanos(CLOCK_THREAD_CPUTIME_ID) + 100000000; nanos(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int i = 0; i < 100000; i++) sink++;
}

KEPT static void short_often(void) { nap(2); sink++; }
KEPT static void short_seldom(void) { nap(2); sink += 2; }

static void short_waits(void) {
    long spent[2] = {0, 0};
    for (int i = 0; i < 240; i++) {
        long start = nanos(CLOCK_MONOTONIC) - nanos(CLOCK_THREAD_CPUTIME_ID);
        if (i % 4) short_often(); else short_seldom();
        spent[i % 4 == 0] += nanos(CLOCK_MONOTONIC) - nanos(CLOCK_THREAD_CPUTIME_ID) - start;
    }
    printf("short_often %ld\nshort_seldom %ld\n", spent[0], spent[1]);
}

KEPT static void *idle_worker(void *unused) {
    pthread_mutex_lock(&guard);
    while (!unused) pthread_cond_wait(&work, &guard);
    return NULL;
}

static void *partner(void *unused) {
    pthread_mutex_lock(&lock);
    sink += write(go[1], "x", 1);
    nap(400);
    pthread_mutex_unlock(&lock);
    nap(150);
    pthread_mutex_lock(&guard);
    is_ready = 1;
    pthread_cond_signal(&ready);
    pthread_mutex_unlock(&guard);
    nap(300);
    sink += write(pipe_ends[1], "x", 1);
    nap(100);
    sink += send(socket_ends[1], "x", 1, 0);
    return unused;
}

int main(int count, char **arguments) {
    long start = nanos(CLOCK_MONOTONIC);
    pthread_t thread;
    char byte;
    if (pipe(pipe_ends) || pipe(go) || socketpair(AF_UNIX, SOCK_STREAM, 0, socket_ends)) return 1;
    for (int i = count > 1 ? atoi(arguments[1]) : 8; i > 0; i--) pthread_create(&thread, NULL, idle_worker, NULL);
    pthread_create(&thread, NULL, partner, NULL);
    sink += read(go[0], &byte, 1);
    TIMED(on_lock);
    TIMED(on_condition);
    TIMED(on_pipe);
    TIMED(on_socket);
    TIMED(on_sleep);
    TIMED(on_child);
    TIMED(on_fsync);
    TIMED(innocent);
    short_waits();
    printf("lifetime %ld\n", nanos(CLOCK_MONOTONIC) - start);
    return 0;
}
