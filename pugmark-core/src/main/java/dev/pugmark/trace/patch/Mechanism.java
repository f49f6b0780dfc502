package dev.pugmark.trace.patch;

/** The ways in which a kernel changes its code. */
public enum Mechanism {
    ALTERNATIVE(
            "alternative",
            "at boot the kernel picks one of several versions of this code by the CPU's features and its mitigations, and merges padding into long NOPs"),
    PARAVIRT(
            "paravirt patching",
            "at boot the kernel replaces a call through pv_ops with a direct call, or with the native instruction itself"),
    JUMP_LABEL("jump label", "a static key turns this instruction into a jump or a NOP, at any time"),
    STATIC_CALL(
            "static call",
            "the kernel writes the present target of a function pointer into the call, or takes the call out"),
    FTRACE(
            "ftrace",
            "the call of __fentry__ at a function's start becomes a NOP at boot, until the function is traced"),
    RETPOLINE(
            "retpoline site",
            "a branch through a retpoline thunk becomes a plain indirect branch where the CPU does not need the thunk"),
    RETURN_THUNK(
            "return thunk", "a jump to __x86_return_thunk becomes a ret, or a jump to the thunk that the CPU needs"),
    CALL_DEPTH("call depth tracking", "calls are pointed at counting code in the padding before each function"),
    SMP_LOCK("SMP lock", "with one CPU the lock prefix is taken out"),
    ENDBR("ENDBR sealing", "an endbr64 that no indirect branch may reach becomes a NOP"),
    CONSTANT("run-time constant", "an operand is filled in at boot"),
    RELOCATION("KASLR relocation", "an address in the instruction is moved with the kernel");

    private final String label;
    private final String explanation;

    Mechanism(String label, String explanation) {
        this.label = label;
        this.explanation = explanation;
    }

    public String label() {
        return label;
    }

    public String explanation() {
        return explanation;
    }
}
