// gate TURNS: three functions take 40%, 35% and 25% of about a second when TURNS is 400. More makes the first slower.
#include <stdlib.h>

#define WORK(name)                                                                     \
    __attribute__((noipa)) unsigned long name(unsigned long x, int turns) {            \
        for (long i = 0; i < turns * 40000L; i++) x = x * 6364136223846793005 + (x >> 17); \
        return x;                                                                      \
    }
WORK(changed)
WORK(second)
WORK(third)

int main(int count, char **words) {
    unsigned long x = 1;
    for (int round = 0; round < 20; round++) x = third(second(changed(x, count > 1 ? atoi(words[1]) : 400), 350), 250);
    return x == 0;
}
