package dev.pugmark.binary.arch;

import static dev.pugmark.binary.arch.RegisterRule.CFA;
import static dev.pugmark.binary.arch.RegisterRule.UNKNOWN;
import static dev.pugmark.binary.arch.RegisterRule.saved;
import static dev.pugmark.binary.arch.RegisterRule.value;

import dev.pugmark.binary.arch.Architecture.Plt;
import dev.pugmark.binary.arch.Architecture.SystemCalls;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Machines;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One description for each architecture. Sources: each psABI, and the kernel's asm/unistd.h, asm/perf_regs.h and asm/sigcontext.h. In lists of registers, {@code r8:15} stands for r8 to r15, and {@code -} for a word that is of no use. */
public final class Architectures {
    /** The bits of x0 to x30, sp and pc among the sampled registers. */
    public static final long ARM64_GENERAL = (1L << 33) - 1;

    /** The bit of VG among the sampled registers. Only a hardware event has it, and only with SVE and Linux 6.1. */
    public static final long ARM64_VECTOR_LENGTH = 1L << 46;

    private static final String X86_PERF_NAMES = "AX BX CX DX SI DI BP SP IP FLAGS CS SS DS ES FS GS R8:15";

    public static final Architecture X86_64 = x86();
    public static final Architecture ARM64 = arm64();
    public static final Architecture S390X = s390x();
    public static final Architecture PPC64 = ppc64();
    public static final Architecture I386 = i386();
    public static final Architecture ARM = arm();

    /** Of those that share an ELF machine or an instruction set, the usual one comes first. */
    static final List<Architecture> ALL = List.of(X86_64, ARM64, S390X, PPC64, I386, ARM, riscv64(), s390(), ppc());

    /** Each 64-bit architecture with the 32-bit one whose programs it runs too. */
    private static final List<List<Architecture>> FAMILIES = List.of(List.of(X86_64, I386), List.of(ARM64, ARM));

    private Architectures() {}

    /** That of a process with pointers of this size on such a machine; null if it cannot be unwound. */
    public static @Nullable Architecture ofProcess(Architecture machine, int wordSize) {
        for (List<Architecture> family : FAMILIES) {
            if (family.contains(machine)) {
                return wordSize == Long.BYTES ? family.getFirst() : family.getLast();
            }
        }
        return machine.isUnwound() && machine.wordSize() == wordSize ? machine : null;
    }

    /** By the name that {@code uname -m}, Java or Debian gives it; a recording's header has the first. */
    public static @Nullable Architecture named(String name) {
        for (Architecture arch : ALL) {
            if (arch.isNamed(name)) {
                return arch;
            }
        }
        return null;
    }

    /** A file for a 32-bit ABI that has no description, such as x32, gets that of its processor. */
    public static @Nullable Architecture of(ElfFile elf) {
        Architecture found = null;
        for (Architecture arch : ALL) {
            if (arch.elfMachine() == elf.machine() && (found == null || arch.wordSize() == elf.wordSize())) {
                found = arch;
            }
        }
        return found;
    }

    /** Null for a file whose stacks cannot be unwound. */
    public static @Nullable Architecture forUnwinding(ElfFile elf) {
        Architecture arch = of(elf);
        return arch != null && arch.isUnwound() && arch.wordSize() == elf.wordSize() ? arch : null;
    }

    private static Architecture x86() {
        Architecture d = new Architecture("x86_64 amd64", Machines.X86_64, 8, Isa.X86_64, "x86_64-linux-gnu");
        d.perfNames = X86_PERF_NAMES;
        d.plt = new Plt(8, 0);
        d.systemCalls = new SystemCalls(298, 0, 186, 0xff0fffL, false);
        d.registers("rax rdx rcx rbx rsi rdi rbp rsp r8:15 rip", "rip", "rsp", "rbp");
        d.byPerfNumber = d.numbered("rax rbx rcx rdx rsi rdi rbp rsp rip - - - - - - - r8:15");
        Rule rule = new Rule(value(d.framePointer, 16), saved(CFA, -8), value(CFA, 0), saved(CFA, -16), 0);
        d.chains.add(new FrameChain(FrameChain.Kind.FRAME_POINTER, d.framePointer, 0, rule));

        Rule signal = signalFrame(d, 40, "r8:15 rdi rsi rbp rbx rdx rax rcx rsp rip");
        // mov $15,%rax (or %eax); syscall
        trampoline(d, 1, List.of(0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05), signal, 0, 7);
        trampoline(d, 1, List.of(0xb8, 0x0f, 0, 0, 0, 0x0f, 0x05), signal, 0, 5);
        // musl's clone: call *%r9; mov %eax,%edi; xor %eax,%eax; mov $60,%al (exit); syscall
        trampoline(d, 1, List.of(0x41, 0xff, 0xd1, 0x89, 0xc7, 0x31, 0xc0, 0xb0, 0x3c, 0x0f, 0x05), Rule.OUTERMOST, 3);
        return d;
    }

    private static Architecture arm64() {
        Architecture d = new Architecture("arm64 aarch64", Machines.AARCH64, 8, Isa.A64, "aarch64-linux-gnu");
        d.perfNames = "x0:29 lr sp pc reg33:45 vg";
        d.plt = new Plt(1027, 0);
        d.systemCalls = new SystemCalls(241, 63, 178, ARM64_GENERAL | ARM64_VECTOR_LENGTH, false);
        d.registers("x0:30 sp pc vg", "pc", "sp", "x29");
        // The size of a frame with SVE registers in it hangs on the vector length.
        d.byDwarfNumber = d.numbered("x0:30 sp pc" + " -".repeat(13) + " vg");
        d.byPerfNumber = d.byDwarfNumber;
        d.linkRegister = 30;
        d.addressWidths = List.of(48, 47, 42, 39, 36);
        // The frame record may lie anywhere in the frame, so it does not give the caller's stack pointer.
        Rule rule = new Rule(value(d.framePointer, 16), saved(CFA, -8), UNKNOWN, saved(CFA, -16), 0);
        d.chains.add(new FrameChain(FrameChain.Kind.FRAME_POINTER, d.framePointer, 0, rule));

        // mov x8, #139; svc #0
        trampoline(d, 4, List.of(0xd2801168, 0xd4000001), signalFrame(d, 312, "x0:30 sp pc"), 0, 4);
        // musl's clone: blr x1; mov x8, #93 (exit); svc #0
        trampoline(d, 4, List.of(0xd63f0020, 0xd2800ba8, 0xd4000001), Rule.OUTERMOST, 4);
        return d;
    }

    private static Architecture s390x() {
        String floats = "f0 f2 f4 f6 f1 f3 f5 f7 f8 f10 f12 f14 f9 f11 f13 f15";
        Architecture d = new Architecture("s390x", Machines.S390, 8, Isa.S390, "s390x-linux-gnu");
        d.order = ByteOrder.BIG_ENDIAN;
        d.perfNames = "R0:15 FP0:15 MASK PC";
        d.plt = new Plt(12, 0);
        d.systemCalls = new SystemCalls(331, 3, 236, (1L << 34) - 1, false);
        d.registers("r0:15 " + floats + " pc", "pc", "r15", "r11");
        d.byDwarfNumber = d.numbered("r0:15 " + floats);
        d.byPerfNumber = d.numbered("r0:15 f0:15 - pc");
        d.linkRegister = 14;
        d.callerStackPointer = value(CFA, -160);
        backChain(d, FrameChain.Kind.BACK_CHAIN, 0, 112);
        backChain(d, FrameChain.Kind.BACK_CHAIN, 152, 136); // -mpacked-stack

        // svc 119 (sigreturn) and svc 173 (rt_sigreturn)
        String context = "pc r0:15 - - - - - - - - - f0:15";
        trampoline(d, 2, List.of(0x0a77), signalFrame(d, 184, context), 0);
        trampoline(d, 2, List.of(0x0aad), signalFrame(d, 344, context), 0);
        return d;
    }

    private static Architecture ppc64() {
        Architecture d = new Architecture("ppc64 ppc64le ppc64el", Machines.PPC64, 8, Isa.POWER, "powerpc64-linux-gnu");
        d.order = ByteOrder.BIG_ENDIAN;
        d.perfNames = "r0:31 nip msr orig_r3 ctr link xer ccr softe trap dar dsisr sier mmcra";
        d.systemCalls = new SystemCalls(319, 3, 207, (1L << 39) - 1, true);
        d.registers("r0:31 lr ctr nip", "nip", "r1", "r31");
        d.byDwarfNumber = d.numbered("r0:31" + " -".repeat(33) + " lr ctr");
        String saved = "r0:31 nip - - ctr lr";
        d.byPerfNumber = d.numbered(saved);
        d.linkRegister = 32;
        backChain(d, FrameChain.Kind.MANDATORY_BACK_CHAIN, 0, 16);

        // bctrl (since Linux 5.9); addi r1,r1,128; li r0,172; sc
        List<Integer> code = List.of(0x38210080, 0x380000ac, 0x44000002);
        Rule beforePop = signalFrame(d, 128 + 232, saved);
        trampoline(d, 4, List.of(0x4e800421, 0x38210080, 0x380000ac, 0x44000002), beforePop, 0);
        trampoline(d, 4, code, beforePop, 0);
        trampoline(d, 4, code, signalFrame(d, 232, saved), 4, 8);
        return d;
    }

    private static Architecture i386() {
        Architecture d = new Architecture("i386 i486 i586 i686 x86", Machines.X86, 4, Isa.X86_32, "i686-linux-gnu");
        d.perfNames = X86_PERF_NAMES;
        d.plt = new Plt(8, 0);
        d.registers("eax ecx edx ebx esp ebp esi edi eip", "eip", "esp", "ebp");
        d.byPerfNumber = d.numbered("eax ebx ecx edx esi edi ebp esp eip");
        d.addressWidths = List.of(32);
        Rule rule = new Rule(value(d.framePointer, 8), saved(CFA, -4), value(CFA, 0), saved(CFA, -8), 0);
        d.chains.add(new FrameChain(FrameChain.Kind.FRAME_POINTER, d.framePointer, 0, rule));
        String context = "- - - - edi esi ebp esp ebx edx ecx eax - - eip";
        // pop %eax; mov $119,%eax (sigreturn); int $0x80
        List<Integer> code = List.of(0x58, 0xb8, 0x77, 0, 0, 0, 0xcd, 0x80);
        trampoline(d, 1, code, signalFrame(d, 4, context), 0);
        trampoline(d, 1, code, signalFrame(d, 0, context), 1, 6);
        // mov $173,%eax (rt_sigreturn); int $0x80. Three arguments, the siginfo and the ucontext's head come first.
        trampoline(d, 1, List.of(0xb8, 0xad, 0, 0, 0, 0xcd, 0x80), signalFrame(d, 12 + 128 + 20, context), 0, 5);
        // musl's clone: mov %eax,%ebx; xor %eax,%eax; inc %eax (exit); int $0x80
        trampoline(d, 1, List.of(0x89, 0xc3, 0x31, 0xc0, 0x40, 0xcd, 0x80), Rule.OUTERMOST, 0);
        return d;
    }

    private static Architecture arm() {
        Architecture d = new Architecture("arm arm*", Machines.ARM, 4, Isa.A32, "arm-linux-gnueabihf");
        d.perfNames = "r0:10 fp ip sp lr pc";
        d.plt = new Plt(23, 0);
        d.registers("r0:12 sp lr pc", "pc", "sp", "r11");
        // A 64-bit kernel gives the last three under the numbers that its own have.
        d.byPerfNumber = d.numbered("r0:12 sp lr pc" + " -".repeat(14) + " lr sp pc");
        d.linkRegister = 14;
        d.addressWidths = List.of(32);
        d.modeBits = 1;
        d.tablesHoldOnlyAtCalls = true;
        // The frame record of the AAPCS, which V8 keeps too. The kernel expects that of the older APCS.
        Rule rule = new Rule(value(d.framePointer, 8), saved(CFA, -4), UNKNOWN, saved(CFA, -8), 0);
        d.chains.add(new FrameChain(FrameChain.Kind.FRAME_POINTER, d.framePointer, 0, rule));
        d.kernelWalksChain = false;
        armSystemCall(d, 119, signalFrame(d, 32, "r0:12 sp lr pc")); // sigreturn
        armSystemCall(d, 173, signalFrame(d, 128 + 32, "r0:12 sp lr pc")); // rt_sigreturn, after the siginfo
        armSystemCall(d, 1, Rule.OUTERMOST); // exit, in clone
        return d;
    }

    /** {@code mov r7, #number; svc}, as the kernel and the C libraries write it in A32 and in Thumb. */
    private static void armSystemCall(Architecture d, int number, Rule rule) {
        trampoline(d, 4, List.of(0xe3a07000 | number, 0xef000000), rule, 0, 4);
        trampoline(d, 4, List.of(0xe3a07000 | number, 0xef900000 | number), rule, 0, 4);
        trampoline(d, 2, List.of(0x2700 | number, 0xdf00), rule, 0, 2);
        trampoline(d, 2, List.of(0xf04f, 0x0700 | number, 0xdf00), rule, 0, 4);
    }

    private static Architecture riscv64() {
        Architecture d = new Architecture("riscv64", Machines.RISCV, 8, Isa.RISCV, "riscv64-linux-gnu");
        d.plt = new Plt(3, 16);
        d.systemCalls = new SystemCalls(241, 63, 178, (1L << 32) - 1, false);
        return d;
    }

    private static Architecture s390() {
        Architecture d = new Architecture("s390", Machines.S390, 4, Isa.S390, "s390-linux-gnu");
        d.order = ByteOrder.BIG_ENDIAN;
        d.perfNames = S390X.perfNames;
        d.plt = new Plt(12, 32);
        return d;
    }

    private static Architecture ppc() {
        Architecture d = new Architecture("ppc ppcle", Machines.PPC, 4, Isa.POWER, "powerpc-linux-gnu");
        d.order = ByteOrder.BIG_ENDIAN;
        d.perfNames = PPC64.perfNames;
        return d;
    }

    /** The link is in the function's own frame, and the return address in its caller's. */
    private static void backChain(Architecture d, FrameChain.Kind kind, int linkOffset, int returnOffset) {
        int belowCfa = (int) d.callerStackPointer.offset();
        Rule rule = new Rule(
                saved(d.stackPointer, linkOffset).plus(-belowCfa),
                saved(CFA, returnOffset + belowCfa),
                d.callerStackPointer,
                UNKNOWN,
                0);
        d.chains.add(new FrameChain(kind, d.stackPointer, linkOffset, rule));
    }

    /** The kernel saved these registers, in this order, from this offset above the stack pointer. */
    private static Rule signalFrame(Architecture d, int offset, String registerList) {
        RegisterRule[] all = new RegisterRule[d.registerCount()];
        Arrays.fill(all, UNKNOWN);
        int[] order = d.numbered(registerList);
        for (int i = 0; i < order.length; i++) {
            if (order[i] != Architecture.NO_REGISTER) {
                all[order[i]] = saved(CFA, offset + (long) d.wordSize() * i);
            }
        }
        return new Rule(
                value(d.stackPointer, 0),
                all[d.programCounter],
                all[d.stackPointer],
                all[d.framePointer],
                Rule.SIGNAL_FRAME,
                all);
    }

    private static void trampoline(Architecture d, int unitSize, List<Integer> code, Rule rule, int... positions) {
        for (int position : positions) {
            d.trampolines.add(new Trampoline(unitSize, code, position, rule));
        }
    }
}
