// Names that mean something in LLVM's text profile.
volatile int sink;

#define NAMED(function, how, name) \
    static void function(void) __asm__(name); \
    __attribute__((how)) static void function(void) { sink++; }

NAMED(target, noinline, "a:9 forged")
NAMED(indent, noinline, " 1: 7")
NAMED(comment, noinline, "#hash")
NAMED(context, noinline, "[f:1 @ g]")
NAMED(newline, noinline, "new\nline:5:5")
NAMED(method, noinline, "-[Kept as:]")
NAMED(suffix, noinline, ".llvm.1")
NAMED(count, always_inline, "12 inlined")

void _start(void) {
    target();
    indent();
    comment();
    context();
    newline();
    method();
    suffix();
    count();
}
