// Its first thread ends at once. Another works for 0.4 s, and then starts a program that works for 0.2 s.
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#define WORK(name)                                          \
    __attribute__((noipa)) void name(long until) {          \
        while (clock() < until * (CLOCKS_PER_SEC / 1000))   \
            for (volatile int i = 0; i < 200000; i++) {}    \
    }
WORK(before_exec)
WORK(after_exec)

static void *thread(void *program) {
    before_exec(400);
    execl(program, program, "again", NULL);
    return NULL;
}

int main(int count, char **words) {
    if (count > 1) return after_exec(600), 0;
    pthread_t other;
    pthread_create(&other, NULL, thread, words[0]);
    pthread_exit(NULL);
}
