package dev.pugmark.linux.doctor;

import dev.pugmark.linux.write.Encoder;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A program whose every instruction, branch and stack is known, written out as machine code so that no compiler is
 * needed. {@code _start} calls {@code outer} in a loop, which calls {@code inner}, which spins. There is no frame
 * pointer, so only the unwind tables lead back.
 */
final class KnownProgram {
    /** From the innermost outwards. */
    static final List<String> STACK = List.of("inner", "outer", "_start");

    /** Each function has this much room, in the order of {@link #STACK}. */
    static final int ROOM = 64;

    static final long ADDRESS = 0x400400;
    static final int SPINS = 50;

    private static final long INNER = ADDRESS;
    private static final long OUTER = INNER + ROOM;
    private static final long START = OUTER + ROOM;

    /** A taken branch. */
    record Branch(long from, long to) {}

    private final int rounds;
    private final boolean isArm;

    private KnownProgram(int rounds, boolean isArm) {
        this.rounds = rounds;
        this.isArm = isArm;
    }

    /** Null for a processor that it is not written for. */
    static @Nullable KnownProgram of(String machine, int rounds) {
        return machine.equals("x86_64") || machine.equals("aarch64")
                ? new KnownProgram(rounds, machine.equals("aarch64"))
                : null;
    }

    /** All that it executes in user mode. */
    long instructions() {
        return (isArm ? 5 : 4) + rounds * (3 + 4 + 4 + 2L * SPINS);
    }

    boolean holds(long address) {
        return address >= ADDRESS && address < ADDRESS + (long) ROOM * STACK.size();
    }

    /** The true stack at one of its addresses. */
    List<String> stackAt(long address) {
        return STACK.subList((int) (address - ADDRESS) / ROOM, STACK.size());
    }

    boolean takes(Branch branch) {
        return (isArm
                        ? List.of(
                                new Branch(INNER + 12, INNER + 8),
                                new Branch(INNER + 20, OUTER + 8),
                                new Branch(OUTER + 4, INNER),
                                new Branch(OUTER + 12, START + 12),
                                new Branch(START + 8, OUTER),
                                new Branch(START + 16, START + 8))
                        : List.of(
                                new Branch(INNER + 8, INNER + 6),
                                new Branch(INNER + 11, OUTER + 9),
                                new Branch(OUTER + 4, INNER),
                                new Branch(OUTER + 13, START + 10),
                                new Branch(START + 5, OUTER),
                                new Branch(START + 12, START + 5)))
                .contains(branch);
    }

    byte[] elf() {
        return isArm ? arm64() : x86();
    }

    private byte[] x86() {
        Encoder inner = code("53 bb").u32(SPINS); // push rbx; mov ebx, SPINS
        inner.bytes(hex("ffcb 75fc 5b c3")); // dec ebx; jnz; pop rbx; ret
        Encoder outer = code("4883ec18 e8").u32((int) (INNER - (OUTER + 9))); // sub rsp, 24; call inner
        outer.bytes(hex("4883c418 c3")); // add rsp, 24; ret
        Encoder start =
                code("bb").u32(rounds).u8(0xe8).u32((int) (OUTER - (START + 10))); // mov ebx, rounds; call outer
        start.bytes(hex("ffcb 75f7 b8e7000000 31ff 0f05")); // dec ebx; jnz; exit_group(0)
        // The frame starts at rsp + 8, with the return address (column 16) just below.
        return new TinyElf(62, hex("01 78 10"), hex("0c0708 9001"))
                .function(inner, hex("41 0e10 8302 4a 0e08 c3"))
                .function(outer, hex("44 0e20 49 0e08"))
                .function(start, hex("0710"))
                .toArray();
    }

    private byte[] arm64() {
        int ret = 0xd65f03c0;
        Encoder inner =
                new Encoder().u32(0xf81f0ff3).u32(0x52800013 | SPINS << 5); // str x19, [sp, #-16]!; mov w19, SPINS
        inner.u32(0x71000673).u32(0x54ffffe1).u32(0xf84107f3).u32(ret); // subs w19, w19, #1; b.ne; ldr x19, [sp], #16
        Encoder outer = new Encoder().u32(0xf81e0ffe).u32(call(OUTER + 4, INNER)); // str x30, [sp, #-32]!
        outer.u32(0xf84207fe).u32(ret); // ldr x30, [sp], #32
        Encoder start = new Encoder()
                .u32(0x52800013 | (rounds & 0xffff) << 5)
                .u32(0x72a00013 | rounds >>> 16 << 5); // mov w19, rounds
        start.u32(call(START + 8, OUTER)).u32(0x71000673).u32(0x54ffffc1); // subs w19, w19, #1; b.ne
        start.u32(0xd2800bc8).u32(0xd2800000).u32(0xd4000001); // exit_group(0)
        // The frame starts at sp, and the return address is in x30.
        return new TinyElf(183, hex("04 78 1e"), hex("0c1f00"))
                .function(inner, hex("41 0e10 9302 44 0e00 d3"))
                .function(outer, hex("41 0e20 9e04 42 0e00 de"))
                .function(start, hex("071e"))
                .toArray();
    }

    private static int call(long from, long to) {
        return 0x94000000 | ((int) (to - from) >> 2 & 0x3ffffff);
    }

    private static Encoder code(String digits) {
        return new Encoder().bytes(hex(digits));
    }

    private static byte[] hex(String digits) {
        return HexFormat.of().parseHex(digits.replace(" ", ""));
    }
}
