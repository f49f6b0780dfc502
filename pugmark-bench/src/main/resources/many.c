// Keeps THREADS threads busy for SECONDS in 200,000 functions, with a new stack of 21 of them all the time. For x86-64.
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
enum { FUNCTIONS = 200000, DEPTH = 21, STRIDE = 16 };
typedef void function(unsigned long *random, int depth);
extern char first_function[];
static time_t end;

// A compiler needs minutes for so many functions. Each only calls step.
__asm__(".macro one\n.type function_\\@, @function\nfunction_\\@: .cfi_startproc\n"
        "push %rax\n.cfi_def_cfa_offset 16\ncall step\npop %rax\n.cfi_def_cfa_offset 8\nret\n"
        ".cfi_endproc\n.size function_\\@, .-function_\\@\n.balign 16\n.endm\n"
        ".text\n.balign 16\nfirst_function:\n.rept 200000\none\n.endr\n");

void step(unsigned long *random, int depth) {
  *random = *random * 6364136223846793005 + 1442695040888963407;
  if (depth > 0) ((function *)(first_function + (*random >> 33) % FUNCTIONS * STRIDE))(random, depth - 1);
  else for (volatile int i = 0; i < 20000; i++) {}
}

static void *work(void *seed) {
  for (unsigned long random = (unsigned long)seed; time(0) < end;) step(&random, DEPTH);
  return 0;
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  end = time(0) + atoi(argv[2]);
  pthread_t thread;
  for (long i = 1; i < atol(argv[1]); i++) pthread_create(&thread, 0, work, (void *)i);
  work(0);
}
