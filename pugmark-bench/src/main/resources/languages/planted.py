# See planted.c.
import functools
import sys
import time


def p_inner(x):
    return x * 31 + 7


def p_middle(x):
    return p_inner(x) + p_inner(x >> 3)


def p_outer(x):
    for _ in range(3000):
        x = p_middle(x) & 0xFFFFF
    return x


def p_spin(x):
    for _ in range(10000):
        x = (x * 31 + (x >> 7)) & 0xFFFFF
    return x


def p_deep(depth, x):
    return p_spin(x) if depth == 1 else p_deep(depth - 1, x)


def p_compare(a, b):
    return a - b


def p_sort():
    return sorted([i * 7919 % 5003 for i in range(700)], key=functools.cmp_to_key(p_compare))[9]


def p_work(seconds):
    x = 1
    while time.process_time() < seconds:
        x = p_outer(x) + p_deep(20, x) + p_sort()


p_work(float(sys.argv[1]))
