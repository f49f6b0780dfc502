package dev.pugmark.binary.arch;

import static dev.pugmark.binary.arch.RegisterRule.CFA;
import static dev.pugmark.binary.arch.RegisterRule.UNKNOWN;
import static dev.pugmark.binary.arch.RegisterRule.saved;
import static dev.pugmark.binary.arch.RegisterRule.value;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The four descriptions. Sources: each psABI, and the kernel's asm/perf_regs.h and asm/sigcontext.h. */
public final class Architectures {
    public static final Architecture X86_64 = x86();
    public static final Architecture ARM64 = arm64();
    public static final Architecture S390X = s390x();
    public static final Architecture PPC64 = ppc64();

    private Architectures() {}

    private static Architecture x86() {
        Description d = new Description("x86_64", "rax rdx rcx rbx rsi rdi rbp rsp r8:15 rip", "rip", "rsp", "rbp");
        d.perfOrder = "rax rbx rcx rdx rsi rdi rbp rsp rip - - - - - - - r8:15";
        Rule rule = new Rule(value(d.framePointer, 16), saved(CFA, -8), value(CFA, 0), saved(CFA, -16), 0);
        d.chains.add(new FrameChain(FrameChain.Kind.FRAME_POINTER, d.framePointer, 0, rule));

        Rule signal = d.signalFrame(40, "r8:15 rdi rsi rbp rbx rdx rax rcx rsp rip");
        // mov $15,%rax (or %eax); syscall
        d.trampoline(1, List.of(0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05), signal, 0, 7);
        d.trampoline(1, List.of(0xb8, 0x0f, 0, 0, 0, 0x0f, 0x05), signal, 0, 5);
        return new Architecture(d);
    }

    private static Architecture arm64() {
        Description d = new Description("arm64", "x0:30 sp pc vg", "pc", "sp", "x29");
        // The size of a frame with SVE registers in it hangs on the vector length.
        d.dwarfOrder = "x0:30 sp pc" + " -".repeat(13) + " vg";
        d.perfOrder = d.dwarfOrder;
        d.linkRegister = 30;
        d.addressWidths = List.of(48, 47, 42, 39, 36);
        // The frame record may lie anywhere in the frame, so it does not give the caller's stack pointer.
        Rule rule = new Rule(value(d.framePointer, 16), saved(CFA, -8), UNKNOWN, saved(CFA, -16), 0);
        d.chains.add(new FrameChain(FrameChain.Kind.FRAME_POINTER, d.framePointer, 0, rule));

        // mov x8, #139; svc #0
        d.trampoline(4, List.of(0xd2801168, 0xd4000001), d.signalFrame(312, "x0:30 sp pc"), 0, 4);
        return new Architecture(d);
    }

    private static Architecture s390x() {
        String floats = "f0 f2 f4 f6 f1 f3 f5 f7 f8 f10 f12 f14 f9 f11 f13 f15";
        Description d = new Description("s390x", "r0:15 " + floats + " pc", "pc", "r15", "r11");
        d.dwarfOrder = "r0:15 " + floats;
        d.perfOrder = "r0:15 f0:15 - pc";
        d.linkRegister = 14;
        d.cfaAboveStackPointer = 160;
        d.backChain(FrameChain.Kind.BACK_CHAIN, 0, 112);
        d.backChain(FrameChain.Kind.BACK_CHAIN, 152, 136); // -mpacked-stack

        // svc 119 (sigreturn) and svc 173 (rt_sigreturn)
        String context = "pc r0:15 - - - - - - - - - f0:15";
        d.trampoline(2, List.of(0x0a77), d.signalFrame(184, context), 0);
        d.trampoline(2, List.of(0x0aad), d.signalFrame(344, context), 0);
        return new Architecture(d);
    }

    private static Architecture ppc64() {
        Description d = new Description("ppc64", "r0:31 lr ctr nip", "nip", "r1", "r31");
        d.dwarfOrder = "r0:31" + " -".repeat(33) + " lr ctr";
        d.perfOrder = "r0:31 nip - - ctr lr";
        d.linkRegister = 32;
        d.backChain(FrameChain.Kind.MANDATORY_BACK_CHAIN, 0, 16);

        // bctrl (since Linux 5.9); addi r1,r1,128; li r0,172; sc
        List<Integer> code = List.of(0x38210080, 0x380000ac, 0x44000002);
        Rule beforePop = d.signalFrame(128 + 232, d.perfOrder);
        d.trampoline(4, List.of(0x4e800421, 0x38210080, 0x380000ac, 0x44000002), beforePop, 0);
        d.trampoline(4, code, beforePop, 0);
        d.trampoline(4, code, d.signalFrame(232, d.perfOrder), 4, 8);
        return new Architecture(d);
    }

    /** In lists of registers, {@code r8:15} stands for r8 to r15, and {@code -} for a word that is of no use. */
    static final class Description {
        final String name;
        final List<String> registers;
        final int programCounter;
        final int stackPointer;
        final int framePointer;
        final List<FrameChain> chains = new ArrayList<>();
        final List<SignalTrampoline> trampolines = new ArrayList<>();
        String dwarfOrder;
        String perfOrder;
        int linkRegister = Architecture.NO_REGISTER;
        int cfaAboveStackPointer;
        List<Integer> addressWidths = List.of(64);

        Description(String name, String registerList, String pc, String sp, String fp) {
            this.name = name;
            registers = expand(registerList);
            dwarfOrder = registerList;
            perfOrder = registerList;
            programCounter = registers.indexOf(pc);
            stackPointer = registers.indexOf(sp);
            framePointer = registers.indexOf(fp);
        }

        int[] numbered(String registerList) {
            List<String> names = expand(registerList);
            int[] numbers = new int[names.size()];
            for (int i = 0; i < numbers.length; i++) {
                numbers[i] = names.get(i).equals("-") ? Architecture.NO_REGISTER : registers.indexOf(names.get(i));
            }
            return numbers;
        }

        /** The link is in the function's own frame, and the return address in its caller's. */
        void backChain(FrameChain.Kind kind, int linkOffset, int returnOffset) {
            Rule rule = new Rule(
                    saved(stackPointer, linkOffset).plus(cfaAboveStackPointer),
                    saved(CFA, returnOffset - cfaAboveStackPointer),
                    value(CFA, -cfaAboveStackPointer),
                    UNKNOWN,
                    0);
            chains.add(new FrameChain(kind, stackPointer, linkOffset, rule));
        }

        /** The kernel saved these registers, in this order, from this offset above the stack pointer. */
        Rule signalFrame(int offset, String registerList) {
            RegisterRule[] all = new RegisterRule[registers.size()];
            Arrays.fill(all, UNKNOWN);
            int[] order = numbered(registerList);
            for (int i = 0; i < order.length; i++) {
                if (order[i] != Architecture.NO_REGISTER) {
                    all[order[i]] = saved(CFA, offset + 8L * i);
                }
            }
            return new Rule(
                    value(stackPointer, 0),
                    all[programCounter],
                    all[stackPointer],
                    all[framePointer],
                    Rule.SIGNAL_FRAME,
                    all);
        }

        void trampoline(int unitSize, List<Integer> code, Rule rule, int... positions) {
            for (int position : positions) {
                trampolines.add(new SignalTrampoline(unitSize, code, position, rule));
            }
        }

        private static List<String> expand(String registerList) {
            List<String> names = new ArrayList<>();
            for (String item : registerList.split(" ", -1)) {
                int colon = item.indexOf(':');
                if (colon < 0) {
                    names.add(item);
                    continue;
                }
                int last = Integer.parseInt(item.substring(colon + 1));
                for (int i = Integer.parseInt(item.substring(1, colon)); i <= last; i++) {
                    names.add(item.substring(0, 1).concat(Integer.toString(i)));
                }
            }
            return names;
        }
    }
}
