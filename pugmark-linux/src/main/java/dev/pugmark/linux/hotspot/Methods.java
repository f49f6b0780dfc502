package dev.pugmark.linux.hotspot;

import dev.pugmark.linux.runtime.FrameTable;
import dev.pugmark.linux.runtime.ProcessMemory;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Reads methods by their address: their names, where their bytecodes are, and their lines. */
final class Methods {
    private static final int MOST_KEPT = 1 << 18;
    private static final int LONGEST_METADATA = 1 << 20;
    private static final int LONG_PAIR = 0xff;
    private static final int MOST_KEPT_LINES = 4 << 20;

    /** A method has no more bytecodes. */
    private static final int MOST_LINES = 1 << 16;

    static final class Method extends Freshness.Reading {
        final int number;
        final long code;
        final int codeSize;
        boolean entersContinuation;
        final Int2IntOpenHashMap interpretedFrames = new Int2IntOpenHashMap(2);
        /** Pairs of a bytecode's index and its line. */
        private final int[] lines;

        Method(int number, long code, int codeSize, int[] lines) {
            this.number = number;
            this.code = code;
            this.codeSize = codeSize;
            this.lines = lines;
        }

        boolean isNative() {
            return codeSize == 0;
        }

        boolean holds(long bytecode) {
            return bytecode >= code && bytecode < code + codeSize;
        }

        /** 0 if the class has no line numbers. The pairs are in no order. */
        int lineAt(int bytecodeIndex) {
            int best = -1;
            for (int i = 0; i < lines.length; i += 2) {
                if (lines[i] <= Math.max(0, bytecodeIndex) && (best < 0 || lines[i] > lines[best])) {
                    best = i;
                }
            }
            return best < 0 ? 0 : lines[best + 1];
        }
    }

    private final ProcessMemory memory;
    private final FrameTable frames;
    private final Freshness freshness;
    private final PackedInts packed;
    private final Long2ObjectOpenHashMap<Method> known = new Long2ObjectOpenHashMap<>();
    private final int constMethod;
    private final int constMethodSize;
    private final VmTables.Field pool;
    private final VmTables.Field wordsInAll;
    private final VmTables.Field flags;
    private final VmTables.Field codeSize;
    private final VmTables.Field nameIndex;
    private final VmTables.Field signatureIndex;
    private final int hasLines;
    private final int poolSize;
    private final VmTables.Field holder;
    private final VmTables.Field poolLength;
    private final VmTables.Field fileIndex;
    private final int className;
    private final int symbolLength;
    private final int symbolBody;
    private final long sharedBase;
    private final long sharedTop;
    private int keptLines;

    Methods(ProcessMemory memory, VmTables tables, FrameTable frames, Freshness freshness) {
        this.memory = memory;
        this.frames = frames;
        this.freshness = freshness;
        packed = new PackedInts(tables.majorVersion());
        constMethod = tables.offset("Method::_constMethod");
        constMethodSize = tables.size("ConstMethod");
        pool = tables.field("ConstMethod::_constants");
        wordsInAll = tables.field("ConstMethod::_constMethod_size");
        flags = tables.field("ConstMethod::_flags._flags", "ConstMethod::_flags");
        codeSize = tables.field("ConstMethod::_code_size");
        nameIndex = tables.field("ConstMethod::_name_index");
        signatureIndex = tables.field("ConstMethod::_signature_index");
        hasLines =
                tables.constant("ConstMethodFlags::_misc_has_linenumber_table", "ConstMethod::_has_linenumber_table");
        poolSize = tables.size("ConstantPool");
        holder = tables.field("ConstantPool::_pool_holder");
        poolLength = tables.field("ConstantPool::_length");
        fileIndex = tables.field("ConstantPool::_source_file_name_index");
        className = tables.offset("Klass::_name");
        symbolLength = tables.offset("Symbol::_length");
        symbolBody = tables.offset("Symbol::_body");
        String shared = "MetaspaceObj::_shared_metaspace_";
        // A JVM can be built without the archive.
        sharedBase = tables.has(shared + "base") ? tables.address(shared + "base") : 0;
        sharedTop = tables.has(shared + "top") ? tables.address(shared + "top") : 0;
    }

    /** Null if no method is there. Once the JVM has ended, what was there last. */
    @Nullable
    Method at(long address) {
        Method old = known.get(address);
        return old != null && freshness.wasReadSinceSample(old) ? old : current(address);
    }

    private @Nullable Method current(long address) {
        Method old = known.get(address);
        if (old != null && (old.isPermanent || memory.hasEnded() || freshness.classesStayed(old))) {
            return old;
        }
        Method method = address % Long.BYTES == 0 ? tryToRead(address) : null;
        if (method == null) {
            return memory.hasEnded() ? old : null;
        } else if (old != null && old.number == method.number && old.code == method.code) {
            freshness.noteRead(old);
            return old;
        }
        method.isPermanent = isShared(address);
        method.isSuccessor = old != null;
        freshness.noteFirstRead(method);
        if (known.size() == MOST_KEPT || keptLines > MOST_KEPT_LINES) {
            known.clear();
            keptLines = 0;
        } else if (old != null) {
            keptLines -= old.lines.length / 2;
        }
        keptLines += method.lines.length / 2;
        known.put(address, method);
        return method;
    }

    /**
     * The method that a blob names now, which may be newer than the sample; null if another may have been there at the
     * time of the sample.
     */
    @Nullable
    Method trustedAt(long address) {
        Method method = current(address);
        return method == null || freshness.judge(method, false) == Freshness.Verdict.SUSPECT ? null : method;
    }

    private boolean isShared(long address) {
        try {
            return address >= memory.word(sharedBase) && address < memory.word(sharedTop);
        } catch (ProcessMemory.Unreadable ended) {
            return false;
        }
    }

    private @Nullable Method tryToRead(long address) {
        try {
            return read(memory.word(address + constMethod));
        } catch (ProcessMemory.Unreadable | BufferUnderflowException | IOException notAMethod) {
            return null;
        }
    }

    private @Nullable Method read(long address) throws IOException {
        ByteBuffer header = memory.read(address, constMethodSize);
        long constants = pool.in(header);
        long name = nameIndex.in(header);
        long signature = signatureIndex.in(header);
        int size = (int) codeSize.in(header);
        boolean hasLineTable = (flags.in(header) & hasLines) != 0;
        long afterCode = Long.BYTES * wordsInAll.in(header) - constMethodSize - size;
        ByteBuffer poolHeader = memory.read(constants, poolSize);
        long file = fileIndex.in(poolHeader);
        long length = poolLength.in(poolHeader);
        if (afterCode < 0 || afterCode > LONGEST_METADATA || name >= length || signature >= length || file >= length) {
            return null;
        }
        String type = symbol(memory.word(holder.in(poolHeader) + className));
        String text = JavaNames.method(type, constant(constants, name), constant(constants, signature));
        if (text == null) {
            return null;
        }
        String path = JavaNames.file(type, file == 0 ? "" : constant(constants, file));
        long code = address + constMethodSize;
        int[] lines = hasLineTable ? lines(memory.read(code + size, (int) afterCode)) : new int[0];
        Method method = new Method(frames.method(text, path), code, size, lines);
        method.entersContinuation = text.startsWith("jdk.internal.vm.Continuation.enterSpecial(");
        return method;
    }

    /** Each pair is a step from the last: in one byte, or in two numbers after a mark. */
    private int[] lines(ByteBuffer table) {
        IntArrayList pairs = new IntArrayList();
        for (int index = 0, line = 0, step; pairs.size() < 2 * MOST_LINES && (step = table.get() & 0xff) != 0; ) {
            index += step == LONG_PAIR ? packed.signed(table) : step >> 3;
            line += step == LONG_PAIR ? packed.signed(table) : step & 7;
            pairs.add(index);
            pairs.add(line);
        }
        return pairs.toIntArray();
    }

    private String constant(long constants, long index) throws IOException {
        return symbol(memory.word(constants + poolSize + Long.BYTES * index));
    }

    /** Symbols are in the class file's modified UTF-8. */
    private String symbol(long address) throws IOException {
        int length = memory.read(address + symbolLength, Short.BYTES).getChar(0);
        ByteBuffer counted = ByteBuffer.allocate(Short.BYTES + length).putChar((char) length);
        counted.put(memory.read(address + symbolBody, length));
        return new DataInputStream(new ByteArrayInputStream(counted.array())).readUTF();
    }
}
