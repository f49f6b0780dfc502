#include "shapes.h"

volatile int sink;

#define TIMES8(x) x x x x x x x x

// Garbage collection moves this to address 0, from where it is long enough to cover the real code.
#ifdef DISCARD
void discarded() { TIMES8(TIMES8(TIMES8(TIMES8(sink = sink + 1;)))) }
#endif

extern "C" void _start() {
    shapes::Box<int> box{sink, sink};
    auto nested = [&](int depth) OUTLINE { return box.volume(depth); };
    if (sink == 7) {
        shapes::complain(box.volume(sink));
    }
    sink = nested(sink) + shapes::measure(sink) + box.shared(sink);
    sink = shapes::repeat(sink, [&](int depth) { return box.volume(depth); });
}
