package dev.pugmark.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Segment;
import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.binary.isa.X86Decoder;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HexFormat;
import java.util.Objects;

/**
 * Intel PT of GCC's cc1 at work, which runs through megabytes of code. It is encoded from QEMU's log, as an address filter on
 * cc1's own code would leave it.
 */
final class CompilerTrace {
    private static final int PSB_EVERY = 4096;
    private static final int RETURN_STACK = 63;
    private static final int TIP = 0x0d;
    private static final int TIP_PGE = 0x11;
    private static final int TIP_PGD = 0x01;
    private static final int FUP = 0x1d;
    private static final String SOURCE = """
            struct node { struct node *left, *right; long key; };
            struct node *find(struct node *at, long key) { while (at && at->key != key) at = key < at->key ? at->left : at->right; return at; }
            long sum(long *items, int count) { long all = 0; for (int i = 0; i < count; i++) all += items[i] * (i % 3); return all; }
            """;

    private final Bytes code;
    private final long start;
    private final X86Decoder decoder = new X86Decoder(64);
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final Deque<Long> returns = new ArrayDeque<>();
    /** Under a leading 1. */
    private int bits = 1;

    private long lastAddress;
    private int lastPsb;
    private long previous;
    private long instructions;

    private CompilerTrace(Bytes code, long start) {
        this.code = code;
        this.start = start;
    }

    /** It is made once, and kept with the inputs. */
    static LongTrace of(Bench bench, int times) {
        Path compiler = Path.of(
                bench.output(Bench.command("gcc", "-print-prog-name=cc1")).strip());
        ElfFile elf = ElfFile.open(compiler);
        Segment text = elf.codeSegments().getFirst();
        Path packets = bench.inputs().resolve("cc1-" + elf.buildId() + ".pt");
        Path count = Path.of(packets + ".count");
        try {
            if (!Files.exists(count)) {
                CompilerTrace trace = new CompilerTrace(elf.content(text), text.address());
                trace.follow(compiler, Files.writeString(bench.scratch().resolve("small.c"), SOURCE));
                Files.write(packets, trace.out.toByteArray());
                Files.writeString(count, Long.toString(trace.instructions));
            }
            Path copy = bench.scratch().resolve("cc1-" + times + ".pt");
            LongTrace.repeat(packets, times, copy);
            return new LongTrace(
                    copy,
                    "%s:%x:%x@%x".formatted(compiler, text.offset(), text.fileSize(), text.address()),
                    Long.parseLong(Files.readString(count)) * times);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void follow(Path compiler, Path source) throws IOException {
        // The flag has two names, by QEMU's version.
        Process qemu = new ProcessBuilder(Bench.command(
                        "env",
                        "QEMU_SINGLESTEP=1 QEMU_ONE_INSN_PER_TB=1 qemu-x86_64 -d exec,nochain -D /dev/stdout",
                        compiler,
                        "-quiet",
                        "-O2",
                        source,
                        "-o",
                        "/dev/null"))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        synchronize(0);
        try (BufferedReader log = qemu.inputReader(ISO_8859_1)) {
            for (String line; (line = log.readLine()) != null; ) {
                int from = line.indexOf('/') + 1;
                step(Long.parseUnsignedLong(line, from, line.indexOf('/', from), 16));
            }
        }
        if (qemu.onExit().join().exitValue() != 0) {
            throw new IOException(compiler + " failed under QEMU");
        }
    }

    private void step(long next) {
        boolean isTraced = code.contains(next - start, 1);
        if (previous == 0 && isTraced) {
            returns.clear();
            address(TIP_PGE, next);
        } else if (previous != 0 && !isTraced) {
            flushBits();
            out.write(TIP_PGD);
        } else if (previous != 0) {
            branch(next);
            if (out.size() - lastPsb > PSB_EVERY && next != previous) {
                synchronize(next);
            }
        }
        // Each round of a string instruction has a line.
        instructions += isTraced && next != previous ? 1 : 0;
        previous = isTraced ? next : 0;
    }

    private void branch(long next) {
        long after = previous + decoder.decode(code, (int) (previous - start));
        BranchKind kind = decoder.branchKind();
        if (kind == BranchKind.CALL || kind == BranchKind.INDIRECT_CALL) {
            returns.push(after);
            if (returns.size() > RETURN_STACK) {
                returns.removeLast();
            }
        }
        if (kind == BranchKind.CONDITIONAL) {
            bit(next != after);
        } else if (kind == BranchKind.RETURN && Objects.equals(returns.poll(), next)) {
            bit(true);
        } else if (kind != BranchKind.NONE && !kind.isDirect()) {
            address(TIP, next);
        }
    }

    private void bit(boolean isTaken) {
        bits = bits << 1 | (isTaken ? 1 : 0);
        if (bits >= 1 << 6) {
            flushBits();
        }
    }

    private void flushBits() {
        if (bits > 1) {
            out.write(bits << 1);
        }
        bits = 1;
    }

    private void address(int opcode, long address) {
        flushBits();
        int words = (address ^ lastAddress) >>> 16 == 0 ? 1 : 2;
        out.write(opcode | words << 5);
        for (int i = 0; i < 2 * words; i++) {
            out.write((int) (address >>> (8 * i)));
        }
        lastAddress = address;
    }

    /** A PSB+ in 64-bit code; at 0, tracing is off. */
    private void synchronize(long address) {
        flushBits();
        lastPsb = out.size();
        lastAddress = 0;
        returns.clear();
        out.writeBytes(HexFormat.of().parseHex("0282".repeat(8) + "9901"));
        if (address != 0) {
            address(FUP, address);
        }
        out.writeBytes(HexFormat.of().parseHex("0223"));
    }
}
