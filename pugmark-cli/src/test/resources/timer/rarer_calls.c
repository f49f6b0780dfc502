// rarer_calls MILLIS: repeats each of some less common calls for that long, and names those that gave a wrong result.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

enum { LARGE = 1 << 20 };
static char data[LARGE];
static int ends[2];

static long millis(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void *drain(void *unused) {
    while (read(ends[0], data, LARGE) > 0) {}
    return unused;
}

static void on_signal(int number) { (void)number; }

// This EINTR is real, and must not be taken for the timer's.
static int interrupted(int poller) {
    sigset_t none;
    sigemptyset(&none);
    raise(SIGUSR1);
    return epoll_pwait(poller, &(struct epoll_event){0}, 1, 100, &none) < 0 ? errno : 0;
}

// In a process of its own, since one that a stop has disturbed is then left alone for a while.
#define REPEAT(call, expected)                                         \
    if (fork() == 0) {                                                 \
        for (long end = millis() + span, got; millis() < end;)         \
            if ((got = call) != expected) exit(printf("%s: %ld\n", #call, got) < 0); \
        exit(0);                                                       \
    }                                                                  \
    wait(NULL)

int main(int count, char **words) {
    long span = count > 1 ? atol(words[1]) : 200;
    int from = fileno(tmpfile()), to = fileno(tmpfile()), zero = open("/dev/zero", O_RDONLY);
    int terminal = posix_openpt(O_RDWR | O_NOCTTY), poller = epoll_create1(0);
    if (write(from, data, LARGE) != LARGE || pipe(ends)) abort();
    pthread_t reader;
    pthread_create(&reader, NULL, drain, NULL);
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGUSR1);
    sigprocmask(SIG_BLOCK, &held, NULL);
    signal(SIGUSR1, on_signal);
    struct iovec parts[] = {{data, LARGE / 2}, {data + LARGE / 2, LARGE / 2}};

    REPEAT((lseek(to, 0, SEEK_SET), sendfile(to, from, &(off_t){0}, LARGE)), LARGE);
    REPEAT(copy_file_range(from, &(off_t){0}, to, &(off_t){0}, LARGE, 0), LARGE);
    REPEAT(preadv(zero, parts, 2, 0), LARGE);
    REPEAT(pwritev2(ends[1], parts, 2, -1, 0), LARGE);
    if (terminal >= 0) {
        REPEAT(tcdrain(terminal), 0);
    }
    REPEAT(interrupted(poller), EINTR);
    puts("done");
}
