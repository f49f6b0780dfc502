// Runs as a guest's init. It waits for a line on the console, then makes the system calls that are traced.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noinline)) void trace_begin(void) { __asm__ volatile("nop"); }
__attribute__((noinline)) void trace_end(void) { __asm__ volatile("nop; nop"); }

static char buffer[8192];

static void copy_out(const char *path, int to) {
    int file = open(path, O_RDONLY);
    for (long count; (count = read(file, buffer, sizeof buffer)) > 0;) {
        if (to >= 0) write(to, buffer, count);
    }
    close(file);
}

static void one_round(void) {
    syscall(SYS_getpid);
    int file = open("/data", O_RDWR | O_CREAT, 0600);
    write(file, buffer, sizeof buffer);
    char *shared = mmap(NULL, sizeof buffer, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    char *fresh = mmap(NULL, 4 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int page = 0; page < 4; page++) fresh[page * 4096] = shared[page % 2 * 4096];
    munmap(fresh, 4 * 4096);
    munmap(shared, sizeof buffer);
    close(file);
    unlink("/data");
    int ends[2];
    pipe(ends);
    write(ends[1], buffer, 100);
    read(ends[0], buffer, 100);
    close(ends[0]);
    close(ends[1]);
    copy_out("/proc/self/stat", -1);
    usleep(2000);
}

int main(void) {
    mkdir("/proc", 0755);
    mount("proc", "/proc", "proc", 0, NULL);
    copy_out("/proc/cpuinfo", 1);
    write(1, "READY\n", 6);
    read(0, buffer, 1);
    trace_begin();
    for (int round = atoi(getenv("rounds")); round > 0; round--) {
        one_round();
        if (round == 2 && getenv("flip")) { // Turns on a static key of the scheduler.
            int knob = open("/proc/sys/kernel/sched_schedstats", O_WRONLY);
            write(knob, "1", 1);
            close(knob);
        }
    }
    trace_end();
    write(1, "DONE\n", 5);
    pause();
}
