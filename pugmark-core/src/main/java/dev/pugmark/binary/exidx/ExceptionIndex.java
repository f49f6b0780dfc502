package dev.pugmark.binary.exidx;

import dev.pugmark.base.bytes.Bisection;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.arch.RuleTable;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Machines;
import dev.pugmark.binary.elf.Segment;
import org.jspecify.annotations.Nullable;

/**
 * {@code .ARM.exidx}, as Arm's Exception Handling ABI defines it. An entry reaches up to the next, and describes only
 * the finished frame: not prologues and epilogues. Safe for use by many threads.
 */
public final class ExceptionIndex implements RuleTable {
    private static final int ENTRY_SIZE = 8;
    private static final int CANNOT_UNWIND = 1;

    private final ElfFile elf;
    private final Architecture arch;
    private final Bytes entries;
    private final long address;

    private ExceptionIndex(ElfFile elf, Architecture arch, Segment segment) {
        this.elf = elf;
        this.arch = arch;
        entries = elf.content(segment);
        address = segment.address();
    }

    public static @Nullable ExceptionIndex of(ElfFile elf, Architecture arch) {
        for (Segment segment : elf.segments()) {
            if (segment.type() == Segment.ARM_EXIDX && elf.machine() == Machines.ARM && segment.fileSize() > 0) {
                return new ExceptionIndex(elf, arch, segment);
            }
        }
        return null;
    }

    @Override
    public @Nullable Rule ruleAt(long target) {
        int index = Bisection.last(count(), i -> startOf(i) <= target);
        return index < 0 ? null : ruleOf(index);
    }

    @Override
    public void forEachRow(RowVisitor visitor) {
        for (int i = 0; i < count(); i++) {
            Rule rule = ruleOf(i);
            long start = startOf(i);
            if (rule != null) {
                visitor.visit(
                        start,
                        i + 1 < count()
                                ? startOf(i + 1)
                                : start + elf.contentAt(start).length(),
                        rule);
            }
        }
    }

    private int count() {
        return entries.length() / ENTRY_SIZE;
    }

    private long startOf(int index) {
        return pointerAt(index * ENTRY_SIZE) & ~arch.modeBits();
    }

    /** A signed distance of 31 bits. */
    private long pointerAt(int at) {
        return Integer.toUnsignedLong((int) address + at + (entries.i32(at) << 1 >> 1));
    }

    /** The linker says "cannot unwind" of all code that came without an entry, so that marks no outermost frame. */
    private @Nullable Rule ruleOf(int index) {
        int at = index * ENTRY_SIZE + Integer.BYTES;
        if (entries.i32(at) == CANNOT_UNWIND) {
            return null;
        }
        Bytes words = entries.i32(at) < 0 ? entries.slice(at, Integer.BYTES) : elf.contentAt(pointerAt(at));
        if (words.length() < Integer.BYTES) {
            throw entries.damaged(at, "this entry of the exception index points outside the file");
        }
        if (words.i32(0) >= 0) {
            // The address of a personality routine. Those of GCC and LLVM have a count and the instructions after it.
            return run(words.slice(Integer.BYTES), 1, words.i32(Integer.BYTES) >>> 24);
        }
        return switch (words.i32(0) >>> 24 & 0x7f) {
            case 0 -> run(words, 1, 0);
            case 1, 2 -> run(words, 2, words.i32(0) >>> 16 & 0xff);
            default -> null;
        };
    }

    /** The instructions fill each word from its top. */
    private @Nullable Rule run(Bytes words, int skipped, int furtherWords) {
        byte[] code = new byte[Integer.BYTES * (1 + furtherWords) - skipped];
        for (int i = 0; i < code.length; i++) {
            int at = i + skipped;
            code[i] = (byte) (words.i32(at & -4) >>> (24 - 8 * (at & 3)));
        }
        return new PopMachine(arch, Bytes.copyOf(code, words.order(), words.origin())).run();
    }
}
