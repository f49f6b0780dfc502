// Needs no library, so that every cross compiler can build it.
#define INLINE inline __attribute__((always_inline))
#define OUTLINE __attribute__((noinline))

extern volatile int sink;

namespace shapes {
template <typename T> struct Box {
    T width, height;
    INLINE T area() const {
        sink = width;
        return width * height;
    }
    INLINE T volume(T depth) const {
        T total = 0;
        for (T i = 0; i < depth; i++) {
            total += area() ^ sink;
        }
        return total;
    }
    OUTLINE T shared(T depth) const { return volume(depth) + 1; }
};

template <typename F> OUTLINE int repeat(int times, F body) {
    int total = 0;
    while (times-- > 0) {
        total += body(times);
    }
    return total;
}

int measure(int size);
__attribute__((cold)) void complain(int why);
}
