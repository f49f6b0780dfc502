#include "shapes.h"

namespace shapes {
static INLINE int twice(const Box<long> &box) { return box.volume(sink) + box.area(); }

int measure(int size) {
    struct Local {
        static OUTLINE int of(int side) { return twice(Box<long>{side, sink}); }
    };
    return Local::of(size) + twice(Box<long>{size, 3}) + Box<int>{size, size}.shared(sink);
}

OUTLINE void complain(int why) { sink = twice(Box<long>{why, why}); }
}
