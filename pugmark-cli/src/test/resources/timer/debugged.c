// A debugger, and a child of it that works for a while.
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

int main(void) {
    if (fork() == 0) {
        while (ptrace(PTRACE_TRACEME, 0, 0, 0) != 0) {}
        while (clock() < CLOCKS_PER_SEC / 2) {}
        return 0;
    }
    int status;
    wait(&status);
    puts(WIFEXITED(status) ? "its debugger saw only its end" : "its debugger saw a stop");
}
