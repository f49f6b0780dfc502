// unaware CALLS: makes that many system calls of the kinds that a stop disturbs, and counts what it can tell of that.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

enum { LARGE = 1 << 20, KINDS = 6 };
static atomic_int failed, cut, garbled, handled, stray, sent;
static char pattern[LARGE];
static int calls;

static void check(long result, long expected) {
    if (result < 0) failed++;
    else if (result != expected) cut++;
}

static void on_signal(int number) {
    if (number == SIGUSR1) handled++;
    else stray++;
}

static void *drain(void *end) {
    int fd = (long)end & 0xffff, whole = (long)end >> 16;
    char *in = malloc(LARGE);
    for (long at = 0, got; (got = whole ? recv(fd, in, LARGE, MSG_WAITALL) : read(fd, in, LARGE - at)) != 0;) {
        check(got, whole ? LARGE : got);
        if (got > 0 && memcmp(in, pattern + at, got) != 0) garbled++;
        at = got > 0 ? (at + got) % LARGE : at;
    }
    return NULL;
}

// Each kind has its own thread, since one that a stop has disturbed is then left alone for a while.
static void *transfer(void *which) {
    long kind = (long)which;
    int ends[2], device = open(kind == 0 ? "/dev/zero" : "/dev/urandom", O_RDONLY);
    if (kind == 5 ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends)) abort();
    pthread_t reader;
    pthread_create(&reader, NULL, drain, (void *)(ends[0] | (long)(kind == 5) << 16));
    char *in = malloc(LARGE);
    struct iovec parts[] = {{pattern, 1000}, {pattern + 1000, LARGE / 2}, {pattern + 1000 + LARGE / 2, LARGE / 2 - 1000}};
    for (int i = 0; i < calls / (kind == 1 || kind == 2 ? 2000 : 200); i++)
        check(kind < 2    ? read(device, in, LARGE)
              : kind == 2 ? getrandom(in, LARGE, 0)
              : kind == 3 ? write(ends[1], pattern, LARGE)
              : kind == 4 ? writev(ends[1], parts, 3)
                          : send(ends[1], pattern, LARGE, 0),
              LARGE);
    close(ends[1]);
    pthread_join(reader, NULL);
    return NULL;
}

int main(int count, char **words) {
    calls = count > 1 ? atoi(words[1]) : 100000;
    for (int i = 0; i < LARGE; i++) pattern[i] = rand();
    struct sigaction action = {.sa_handler = on_signal};
    for (int number = 1; number < 32; number++)
        if (number != SIGSEGV && number != SIGTERM && number != SIGINT) sigaction(number, &action, NULL);
    for (long kind = 0; kind < KINDS; kind++) {
        pthread_t thread;
        pthread_create(&thread, NULL, transfer, (void *)kind);
        pthread_join(thread, NULL);
    }
    int poller = epoll_create1(0);
    struct epoll_event event;
    sigset_t unsent;
    sigemptyset(&unsent);
    sigaddset(&unsent, SIGRTMIN);
    for (int i = 0; i < calls; i++) {
        for (volatile int spin = 0; spin < 2000; spin++) {}
        if (i % 200 == 0) check(epoll_wait(poller, &event, 1, 1), 0);
        else if (i % 10 == 0) failed += sigtimedwait(&unsent, NULL, &(struct timespec){0, 1000}) < 0 && errno == EINTR;
        else sent += raise(SIGUSR1) == 0;
    }
    printf("failed %d, cut %d, garbled %d, signals lost %d, added %d\n", failed, cut, garbled, sent - handled, stray);
}
