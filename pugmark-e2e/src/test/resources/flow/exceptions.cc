// Throws through a recursion and through destructors. The names are as in stacks.c.
#define FUNCTION extern "C" __attribute__((noipa)) void
#define AT(name) FUNCTION at_##name() { __asm__ volatile("nop"); }

FUNCTION trace_begin() { __asm__ volatile("nop"); }
FUNCTION trace_end() { __asm__ volatile("nop; nop"); }

AT(top) AT(top_down) AT(top_down_down) AT(top_guarded)

FUNCTION p_down(int depth) {
    if (depth == 4) throw depth;
    try {
        p_down(depth + 1);
    } catch (int) {
        if (depth > 2) throw;
        at_top_down_down();
    }
    if (depth == 1) at_top_down();
}

FUNCTION fail() { throw 1; }

FUNCTION p_guarded() {
    struct Guard {
        ~Guard() { at_top_guarded(); }
    } guard;
    fail();
}

FUNCTION p_top() {
    p_down(1);
    try {
        p_guarded();
    } catch (...) {
        at_top();
    }
}

// Tables that are registered get sorted at the first throw, which takes long under QEMU. The linker's index needs no sorting.
FUNCTION __wrap___register_frame_info() {}
FUNCTION __wrap___deregister_frame_info() {}

int main() {
    trace_begin();
    p_top();
    trace_end();
}
