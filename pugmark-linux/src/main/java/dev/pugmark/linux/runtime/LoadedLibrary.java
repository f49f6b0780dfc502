package dev.pugmark.linux.runtime;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;

/**
 * The exported symbols of a 64-bit library, read where it is loaded. Its file may be in a container, or replaced by an
 * upgrade long ago.
 */
public final class LoadedLibrary {
    private static final int PT_DYNAMIC = 2;
    private static final int DT_HASH = 4;
    private static final int DT_STRTAB = 5;
    private static final int DT_SYMTAB = 6;
    private static final int DT_GNU_HASH = 0x6ffffef5;
    private static final int HEADER_SIZE = 56;
    private static final int SYMBOL_SIZE = 24;
    private static final int MOST_ENTRIES = 1 << 16;

    private final ProcessMemory memory;
    private final long base;
    private final Map<Long, Long> dynamic = new HashMap<>();

    /** {@code base} is where the start of its file is mapped. */
    public LoadedLibrary(ProcessMemory memory, long base) {
        this.memory = memory;
        this.base = base;
        ByteBuffer header = memory.read(base, 64);
        long headers = base + header.getLong(32);
        for (int i = header.getChar(56) - 1; i >= 0; i--) {
            ByteBuffer segment = memory.read(headers + (long) i * HEADER_SIZE, HEADER_SIZE);
            if (segment.getInt(0) == PT_DYNAMIC) {
                readDynamic(base + segment.getLong(16));
                break;
            }
        }
    }

    /** 0 if it exports no such symbol. */
    public long addressOf(String name) {
        Long gnu = dynamic.get((long) DT_GNU_HASH);
        Long plain = dynamic.get((long) DT_HASH);
        if (gnu != null) {
            return lookUp(gnu, name);
        }
        for (int i = plain == null ? 0 : Math.min(memory.i32(plain + 4), MOST_ENTRIES); i > 1; i--) {
            long address = ifNamed(i - 1, name);
            if (address != 0) {
                return address;
            }
        }
        return 0;
    }

    private void readDynamic(long section) {
        for (long at = section; at - section < 16L * MOST_ENTRIES && memory.word(at) != 0; at += 16) {
            long value = memory.word(at + 8);
            // glibc's loader turns these into addresses, and musl's does not.
            dynamic.put(memory.word(at), value < base ? base + value : value);
        }
    }

    private long lookUp(long table, String name) {
        int hash = 5381;
        for (int i = 0; i < name.length(); i++) {
            hash = hash * 33 + name.charAt(i);
        }
        ByteBuffer header = memory.read(table, 16);
        int bucketCount = header.getInt(0);
        int firstSymbol = header.getInt(4);
        long buckets = table + 16 + 8L * header.getInt(8);
        int index = bucketCount <= 0 ? 0 : memory.i32(buckets + 4L * Integer.remainderUnsigned(hash, bucketCount));
        for (; index >= Math.max(1, firstSymbol) && index < MOST_ENTRIES; index++) {
            long address = ifNamed(index, name);
            if (address != 0 || (memory.i32(buckets + 4L * (bucketCount + index - firstSymbol)) & 1) != 0) {
                return address;
            }
        }
        return 0;
    }

    private long ifNamed(int index, String name) {
        ByteBuffer symbol =
                memory.read(dynamic.getOrDefault((long) DT_SYMTAB, 0L) + (long) index * SYMBOL_SIZE, SYMBOL_SIZE);
        long value = symbol.getLong(8);
        long nameAt = dynamic.getOrDefault((long) DT_STRTAB, 0L) + symbol.getInt(0);
        return value != 0 && memory.text(nameAt).equals(name) ? base + value : 0;
    }
}
