/* Runs two functions, one after the other, at one address, and names them in a jitdump if it has an argument. x86-64. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* push rbp; mov rbp,rsp; loop: dec rdi; jnz loop; pop rbp; ret */
static const unsigned char CODE[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};

static void announce(int dump, void *address, const char *name, uint64_t index)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    struct { uint32_t id, size; uint64_t time; uint32_t pid, tid; uint64_t vma, address, code_size, index; } load = {
        0, sizeof load + strlen(name) + 1 + sizeof CODE, now.tv_sec * 1000000000ull + now.tv_nsec, getpid(), getpid(),
        (uintptr_t)address, (uintptr_t)address, sizeof CODE, index};
    struct { uint32_t id, size; uint64_t time, address, count, start; uint32_t line, column; char file[8]; } lines = {
        2, sizeof lines, load.time, load.address, 1, load.address, index + 1, 0, "toy"};
    write(dump, &lines, sizeof lines);
    write(dump, &load, sizeof load);
    write(dump, name, strlen(name) + 1);
    write(dump, CODE, sizeof CODE);
}

int main(int argc, char **argv)
{
    int dump = -1;
    if (argc > 1) {
        char path[40];
        sprintf(path, "jit-%d.dump", getpid());
        uint32_t header[10] = {0x4a695444, 1, sizeof header, 62, 0, getpid()};
        dump = open(path, O_CREAT | O_RDWR, 0600);
        write(dump, header, sizeof header);
        mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0);
    }
    void *code = mmap((void *)0x70000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    memcpy(code, CODE, sizeof CODE);
    for (int i = 0; i < 2; i++) {
        announce(dump, code, i == 0 ? "former" : "latter", i);
        ((void (*)(long))code)(200000000);
    }
    return 0;
}
