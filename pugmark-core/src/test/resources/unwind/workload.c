/* Spends a few hundredths of a second under each of several known call chains. */
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#define FN __attribute__((noipa))
#define KEEP() __asm__ volatile("" ::: "memory") /* no tail call */

#ifdef PLUGIN
FN void plugin_entry(void (*work)(void)) { work(); KEEP(); }
#else
FN void spin(void) { for (long i = 0; i < 50000000; i++) KEEP(); }
FN void use(void *bytes) { (void)bytes; }

/* gcc realigns this frame through a second register, which needs expressions or a flexible SFrame entry. */
FN void realigned(int size)
{
    _Alignas(64) char aligned[64];
    char variable[size];
    use(aligned);
    use(variable);
    spin();
    KEEP();
}

FN void deep(int depth)
{
    char bytes[200];
    use(bytes);
    if (depth > 0)
        deep(depth - 1);
    else
        spin();
    KEEP();
}

FN void in_child(void) { spin(); KEEP(); }

FN void in_kernel(void)
{
    static char bytes[1 << 20];
    int source = open("/dev/urandom", O_RDONLY);
    for (int i = 0; i < 16 && read(source, bytes, sizeof bytes) > 0; i++)
        KEEP();
}

FN void call_plugin(void)
{
    void (*entry)(void (*)(void)) = dlsym(dlopen("./plugin.so", RTLD_NOW), "plugin_entry");
    entry(spin);
    KEEP();
}

int main(void)
{
    call_plugin();
    if (fork() == 0) {
        in_child();
        _exit(0);
    }
    wait(0);
    in_kernel();
    realigned(100);
    deep(30);
    return 0;
}
#endif
