/* Spends its time in one long system call, made without the C library, which may keep no frame pointer. x86-64. */
#include <stdlib.h>
#include <sys/syscall.h>

void inner(long size)
{
    long result;
    void *bytes = malloc(size);
    __asm__ volatile("syscall" : "=a"(result) : "a"(SYS_getrandom), "D"(bytes), "S"(size), "d"(0) : "rcx", "r11", "memory");
}

void outer(long size) { inner(size); }

int main(void)
{
    outer(64 << 20);
    return 0;
}
