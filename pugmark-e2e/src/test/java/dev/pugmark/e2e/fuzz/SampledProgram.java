package dev.pugmark.e2e.fuzz;

import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Machines;
import dev.pugmark.testkit.Recordings;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.function.IntSupplier;

/**
 * An input that is a program followed by samples of it, so that the unwinder meets its tables and its code. A sample
 * is an address, a frame pointer, a link register and a stack, each word in 16 bits.
 */
final class SampledProgram {
    private static final int SAMPLES = 12;
    private static final int WORDS = 32;
    private static final int TAIL = SAMPLES * WORDS * Character.BYTES;

    /** Marks a word that points into the stack. Any other but 0 counts from the program's entry. */
    private static final int IN_STACK = 0x8000;

    private static final long STACK = 0x7000_0000;

    /** Where the seeds are linked. */
    static final long BASE = 0x10000;

    private record Registers(String arch, long mask, int pc, int sp, int link) {}

    private SampledProgram() {}

    /** {@code places} gives distances from the entry. */
    static byte[] withSamples(byte[] program, Random random, IntSupplier places) {
        ByteBuffer all = ByteBuffer.allocate(program.length + TAIL).put(program);
        for (int i = 0; all.hasRemaining(); i = (i + 1) % WORDS) {
            boolean isLink = i == 1 || (i > 2 && random.nextInt(3) == 0);
            all.putChar((char) (isLink ? IN_STACK | 8 * (i + random.nextInt(4)) : places.getAsInt()));
        }
        return all.array();
    }

    /** Writes the program into the folder, and returns a recording of it. */
    static byte[] recording(byte[] input, ElfFile elf, Path folder) throws IOException {
        Commands.replace(folder.resolve("program"), input);
        Registers registers = switch (elf.machine()) {
            case Machines.ARM -> new Registers("armv7l", 0xffff, 15, 13, 14);
            case Machines.AARCH64 -> new Registers("aarch64", 0x1ffffffffL, 32, 31, 30);
            default -> new Registers("x86_64", 0xff0fff, 8, 7, 0);
        };
        boolean isNarrow = elf.machine() == Machines.ARM;
        Recordings recording = new Recordings()
                .withFeature(6, 8, registers.arch)
                .withFields(1 << 12 | 1 << 13, 0, registers.mask)
                .exec(7, "program")
                .mmap(Recordings.USER, 7, BASE, 0x4000, 0, "/program");
        ByteBuffer tail = ByteBuffer.wrap(input).position(Math.max(0, input.length - TAIL));
        for (int sample = 0; tail.remaining() >= WORDS * Character.BYTES; sample++) {
            long[] words = new long[WORDS];
            for (int i = 0; i < WORDS; i++) {
                int word = tail.getChar();
                words[i] = word >= IN_STACK ? STACK + (word & 0x1ff) : word == 0 ? 0 : elf.entry() + word;
            }
            long[] values = new long[Long.bitCount(registers.mask)];
            Arrays.fill(values, words[1]);
            values[registers.link] = words[2];
            values[registers.sp] = STACK;
            values[registers.pc] = words[0];
            ByteBuffer stack = ByteBuffer.allocate(Long.BYTES * WORDS).order(ByteOrder.LITTLE_ENDIAN);
            for (int i = 3; i < WORDS; i++) {
                stack.putLong(isNarrow ? words[i] | words[WORDS + 2 - i] << Integer.SIZE : words[i]);
            }
            long[] chain = sample % 2 == 0
                    ? new long[0]
                    : new long[] {Recordings.USER_MARKER, words[0], words[4], words[6], words[8]};
            long size = stack.capacity();
            recording.sample(
                    Recordings.USER, 7, 7, words[0], chain, isNarrow ? 1L : 2L, values, size, stack.array(), size);
        }
        return recording.toFile();
    }
}
