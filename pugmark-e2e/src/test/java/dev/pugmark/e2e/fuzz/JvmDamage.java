package dev.pugmark.e2e.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.linux.runtime.ProcessMemory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Overwrites a {@link JvmCopy} as an input says, and walks it. Addresses differ from run to run, so an edit names its
 * place by what the reader does with the intact copy: a kind of read, one of those, and an offset in it.
 */
final class JvmDamage {
    /** The kind, the read, the offset, the operation, and a word. */
    static final int EDIT_SIZE = 1 + 2 + 2 + 1 + 8;

    /** Both kinds of entry start with a type's name, and have their number at the same place. */
    private static final int FIELD_ENTRY = 48;

    private static final int TYPE_ENTRY = 40;
    private static final int NUMBER_IN_ENTRY = 32;

    private static final long[] EXTREMES = {0, 1, -1, 3, 4095, 1 << 24, Integer.MAX_VALUE, 1L << 31, Long.MAX_VALUE};
    private static final Map<Path, JvmDamage> LOADED = new ConcurrentHashMap<>();

    private record Read(long address, int size) {}

    private final JvmCopy copy;
    private final List<List<Read>> kinds;

    private JvmDamage(JvmCopy copy) {
        this.copy = copy;
        Map<Integer, Set<Read>> bySize = new TreeMap<>();
        int[] phase = {0};
        ProcessMemory.Source noting = (target, address) -> {
            bySize.computeIfAbsent(
                            phase[0] + Integer.numberOfLeadingZeros(target.remaining()), _ -> new LinkedHashSet<>())
                    .add(new Read(address, target.remaining()));
            return JvmCopy.read(copy.pages()::get, target, address);
        };
        String notes = JvmWalks.run(noting, copy.libraryBase(), () -> phase[0] = Long.SIZE);
        assertThat(notes).contains("Program.waits()", "Program.inlined(int)", "Program.main(String[])");
        kinds = bySize.values().stream().map(List::copyOf).toList();
    }

    /** Lists of edits, of several lengths. */
    static List<byte[]> seeds(Path folder) throws IOException {
        JvmCopy.take().writeTo(folder.resolve("jvm"));
        Random random = new Random(1);
        List<byte[]> seeds = new ArrayList<>();
        for (int i = 0; i < 48; i++) {
            seeds.add(new byte[EDIT_SIZE << i % 6]);
            random.nextBytes(seeds.getLast());
        }
        return seeds;
    }

    static void read(byte[] input, Path folder) throws IOException {
        in(folder).walkWith(ByteBuffer.wrap(input));
    }

    /** Walks once for each entry of the tables about these types, with {@code value} as its offset or size. */
    static int spoilEachEntryOf(Set<String> types, long value, Path folder) throws IOException {
        JvmCopy copy = in(folder).copy;
        ProcessMemory memory = new ProcessMemory((target, at) -> JvmCopy.read(copy.pages()::get, target, at));
        byte[] word = ByteBuffer.allocate(Long.BYTES)
                .order(ByteOrder.nativeOrder())
                .putLong(value)
                .array();
        int count = 0;
        for (Read read : in(folder).kinds.stream().flatMap(List::stream).toList()) {
            long name = read.size == FIELD_ENTRY || read.size == TYPE_ENTRY ? memory.word(read.address) : 0;
            if (copy.pages().containsKey(name & -JvmCopy.PAGE) && types.contains(memory.text(name))) {
                Map<Long, byte[]> pages = new HashMap<>(copy.pages());
                write(pages, read.address + NUMBER_IN_ENTRY, word);
                in(folder).walk(pages);
                count++;
            }
        }
        return count;
    }

    private static JvmDamage in(Path folder) throws IOException {
        if (!LOADED.containsKey(folder)) {
            LOADED.put(folder, new JvmDamage(JvmCopy.readFrom(folder.resolve("jvm"))));
        }
        return LOADED.get(folder);
    }

    private void walkWith(ByteBuffer edits) {
        Map<Long, byte[]> pages = new HashMap<>(copy.pages());
        while (edits.remaining() >= EDIT_SIZE) {
            Read read = choose(edits.get(), edits.getChar());
            int offset = edits.getChar() % read.size;
            int operation = edits.get() & 0xff;
            int width = 1 << (operation & 3);
            long address = read.address + (offset & -width);
            ByteBuffer word = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
            JvmCopy.read(pages::get, word, address);
            long value = edits.getLong();
            word.putLong(
                    0,
                    switch (operation >> 2 & 3) {
                        case 0 -> value;
                        case 1 -> word.getLong(0) + (byte) value;
                        case 2 -> EXTREMES[Math.floorMod(value, EXTREMES.length)];
                        default -> choose((byte) value, (char) (value >> 8)).address;
                    });
            write(pages, address, Arrays.copyOf(word.array(), width));
        }
        walk(pages);
    }

    private void walk(Map<Long, byte[]> pages) {
        JvmWalks.run((target, address) -> JvmCopy.read(pages::get, target, address), copy.libraryBase(), () -> {});
    }

    private Read choose(byte kind, char index) {
        List<Read> reads = kinds.get((kind & 0xff) % kinds.size());
        return reads.get(index % reads.size());
    }

    private static void write(Map<Long, byte[]> pages, long address, byte[] bytes) {
        int at = (int) address & (JvmCopy.PAGE - 1);
        pages.computeIfPresent(address - at, (_, page) -> {
            byte[] changed = page.clone();
            System.arraycopy(bytes, 0, changed, at, Math.min(bytes.length, JvmCopy.PAGE - at));
            return changed;
        });
    }
}
