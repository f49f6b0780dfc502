// For the browser tests: two threads that compute, touch memory and sleep, under names that look like markup.
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))
enum { PAGE = 4096, PAGES = 600 };
static volatile unsigned long sink;

static inline void spin(long rounds) {
    for (long i = 0; i < rounds; i++) sink += i; // </script><img src=x onerror=alert(1)>
}

KEPT void early(long rounds) { spin(rounds); }

KEPT void late(long rounds) { spin(rounds); }

KEPT void recurse(int depth) {
    if (depth > 0) recurse(depth - 1);
    spin(4000000);
}

// The tests rename this function.
KEPT void renamed(void) {
    for (long i = 0; i < 20000000; i++) sink ^= i;
}

KEPT void touch(char *pages) {
    madvise(pages, PAGES * PAGE, MADV_NOHUGEPAGE);
    for (int i = 0; i < PAGES; i++) pages[i * PAGE] = 1, spin(10000);
}

static void *helper(void *unused) {
    prctl(PR_SET_NAME, "<img src=x>\n\033[m");
    renamed();
    return unused;
}

int main(int argc, char **argv) {
    pthread_t thread;
    pthread_create(&thread, 0, helper, 0);
    early(60000000);
    pthread_join(thread, 0);
    touch(mmap((void *)0x200000000000, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    usleep(60000);
    recurse(3);
    late(60000000 * (argc > 1 ? atol(argv[1]) : 1));
}
