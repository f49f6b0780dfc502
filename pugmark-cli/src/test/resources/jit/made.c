/* Makes code in the way that its argument names, and runs main > made > spin in it. x86-64. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* push rbp; mov rbp,rsp; call rdi; pop rbp; ret */
static const unsigned char LINKED[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
/* push rbp; xor ebp,ebp; nop; call rdi; pop rbp; ret. Only its table leads to the caller. */
static const unsigned char UNLINKED[] = {0x55, 0x31, 0xed, 0x90, 0xff, 0xd7, 0x5d, 0xc3};
static const unsigned char TABLE[] = {
    20, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1, 0, 0,
    20, 0, 0, 0, 28, 0, 0, 0, 0xd8, 0xff, 0xff, 0xff, 8, 0, 0, 0, 0, 0x41, 0x0e, 16, 0x86, 2, 0, 0};

__attribute__((noinline)) static void spin(void)
{
    for (clock_t end = clock() + 150000; clock() < end;)
        for (volatile int i = 0; i < 100000; i++) {}
}

static void announce(int dump, void *address)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t time = now.tv_sec * 1000000000ull + now.tv_nsec;
    struct { uint32_t id, size; uint64_t time, length, header, mapped; } table = {
        4, sizeof table + sizeof TABLE, time, sizeof TABLE, 0, 0};
    struct { uint32_t id, size; uint64_t time; uint32_t pid, tid; uint64_t vma, address, length, index; char name[8]; } load = {
        0, sizeof load + sizeof UNLINKED, time, getpid(), getpid(), (uintptr_t)address, (uintptr_t)address, 8, 0, "made"};
    write(dump, &table, sizeof table);
    write(dump, TABLE, sizeof TABLE);
    write(dump, &load, sizeof load);
    write(dump, UNLINKED, sizeof UNLINKED);
}

int main(int argc, char **argv)
{
    char path[40];
    if (strcmp(argv[1], "dump") == 0) {
        sprintf(path, "jit-%d.dump", getpid());
        uint32_t header[10] = {0x4a695444, 1, sizeof header, 62, 0, getpid()};
        int dump = open(path, O_CREAT | O_RDWR, 0600);
        write(dump, header, sizeof header);
        mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0);
        char *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (int i = 0; i < 3; i++, code += 64) {
            memcpy(code, UNLINKED, sizeof UNLINKED);
            announce(dump, code);
            ((void (*)(void (*)(void)))code)(spin);
        }
        return 0;
    }
    int file = strcmp(argv[1], "memfd") == 0 ? memfd_create("code", 0) : open("code", O_CREAT | O_RDWR, 0600);
    unlink("code");
    write(file, LINKED, sizeof LINKED);
    sprintf(path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fputs(path, fopen("map", "w"));
    void *code = mmap(0, 4096, PROT_READ | PROT_EXEC, strcmp(argv[1], "memfd") == 0 ? MAP_SHARED : MAP_PRIVATE, file, 0);
    for (int i = 1; strcmp(argv[1], "large") == 0 && i <= 20000; i++)
        fprintf(map, "%x 1 %0250d\n", i, i);
    fprintf(map, "%lx 8 made\n", (long)code);
    fflush(map);
    ((void (*)(void (*)(void)))code)(spin);
    return 0;
}
