// Three processes and a pool: the client waits for the server, that for the store, and that for its workers.
// planted_cause holds them all up, but innocent_hot uses more CPU, and innocent_sleep waits longer.
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#define KEEP __attribute__((noinline))
enum { ROUNDS = 8, WORKERS = 3 };
static volatile long sink;
static volatile int over;
static sem_t jobs, done;
static long job_ms = 100;
static void nap(long ms) { nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, 0); }
KEEP void planted_cause(void) { nap(job_ms); sink++; }
KEEP void *innocent_hot(void *unused) { while (!over) sink++; return unused; }
KEEP void *innocent_sleep(void *unused) { nap(600000); return unused; }
KEEP void *worker(void *unused) {
  prctl(PR_SET_NAME, "worker");
  for (;;) { sem_wait(&jobs); planted_cause(); sem_post(&done); }
  return unused;
}
KEEP void ask(int to, int from) { char c = 0; if (write(to, &c, 1) != 1 || read(from, &c, 1) != 1) exit(1); sink++; }
KEEP void store(int in, int out) {
  prctl(PR_SET_NAME, "store");
  pthread_t t; char c;
  for (int i = 0; i < WORKERS; i++) pthread_create(&t, 0, worker, 0);
  for (int i = 0; i < ROUNDS && read(in, &c, 1) == 1; i++) { sem_post(&jobs); sem_wait(&done); if (write(out, &c, 1) != 1) break; }
  _exit(0);
}
KEEP void server(int in, int out) {
  prctl(PR_SET_NAME, "server");
  int down[2], up[2]; char c; pthread_t t;
  if (pipe(down) || pipe(up)) exit(1);
  if (!fork()) store(down[0], up[1]);
  pthread_create(&t, 0, innocent_hot, 0);
  pthread_create(&t, 0, innocent_sleep, 0);
  for (int i = 0; i < ROUNDS && read(in, &c, 1) == 1; i++) { ask(down[1], up[0]); if (write(out, &c, 1) != 1) break; }
  over = 1; wait(0); _exit(0);
}
int main(int argc, char **argv) {
  if (argc > 1) job_ms = atol(argv[1]);
  int down[2], up[2];
  if (pipe(down) || pipe(up)) return 1;
  if (!fork()) server(down[0], up[1]);
  for (int i = 0; i < ROUNDS; i++) ask(down[1], up[0]);
  wait(0);
}
