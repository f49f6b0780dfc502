package dev.pugmark.linux.hotspot;

import dev.pugmark.base.text.Execution;
import dev.pugmark.linux.runtime.FrameTable;
import dev.pugmark.linux.runtime.ProcessMemory;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** The debug information of an {@code nmethod}: for places in its code, which methods run there. */
final class CompiledMethod {
    private static final int LARGEST_TABLE = 16 << 20;
    private static final int DEEPEST_INLINING = 256;

    /** Where one version of the JVM keeps these things. */
    static final class Layout {
        final ProcessMemory memory;
        final VmTables.Field compileId;
        final int size;
        private final PackedInts packed;
        private final int entryIndex;
        private final VmTables.Field method;
        private final VmTables.Field originalPc;
        private final Place deoptHandler;
        private final Place handleDeoptHandler;
        private final Place descriptions;
        private final Place descriptionsEnd;
        private final Place scopes;
        private final Place scopesEnd;
        private final Place metadata;
        private final int descriptionSize;
        private final int pcOffset;
        private final int scopeOffset;

        Layout(ProcessMemory memory, VmTables tables) {
            this.memory = memory;
            packed = new PackedInts(tables.majorVersion());
            entryIndex = tables.constant("InvocationEntryBci");
            size = tables.size("nmethod");
            compileId = tables.field("nmethod::_compile_id");
            method = tables.field("nmethod::_method", "CompiledMethod::_method");
            originalPc = tables.field("nmethod::_orig_pc_offset");
            descriptionSize = tables.size("PcDesc");
            pcOffset = tables.offsetInside("PcDesc", "_pc_offset", Integer.BYTES);
            scopeOffset = tables.offsetInside("PcDesc", "_scope_decode_offset", Integer.BYTES);
            if (tables.has("nmethod::_immutable_data")) {
                deoptHandler = Place.within(tables, "nmethod::_deopt_handler_offset");
                handleDeoptHandler = Place.within(tables, "nmethod::_deopt_mh_handler_offset");
                descriptions = Place.from(tables, "nmethod::_immutable_data", "nmethod::_scopes_pcs_offset");
                scopes = Place.from(tables, "nmethod::_immutable_data", "nmethod::_scopes_data_offset");
                descriptionsEnd = scopes;
                scopesEnd = Place.from(tables, "nmethod::_immutable_data", "nmethod::_immutable_data_size");
                metadata = Place.from(tables, "CodeBlob::_mutable_data", "CodeBlob::_relocation_size");
            } else {
                deoptHandler = Place.at(tables, "CompiledMethod::_deopt_handler_begin");
                handleDeoptHandler = Place.at(tables, "CompiledMethod::_deopt_mh_handler_begin");
                descriptions = Place.within(tables, "nmethod::_scopes_pcs_offset");
                descriptionsEnd = Place.within(tables, "nmethod::_dependencies_offset");
                scopes = Place.at(tables, "CompiledMethod::_scopes_data_begin");
                scopesEnd = descriptions;
                metadata = Place.within(tables, "nmethod::_metadata_offset");
            }
        }
    }

    /** The address of the method that was compiled. */
    final long method;
    /** Where in its frame a deoptimised method keeps the address that it was to return to. */
    final int originalPcOffset;

    private final Layout layout;
    private final long deoptHandler;
    private final long handleDeoptHandler;
    private final long scopes;
    private final long scopesEnd;
    private final long metadata;
    private final int[] offsets;
    private final int[] scopeOffsets;
    private final Int2IntOpenHashMap framesOfScopes = new Int2IntOpenHashMap(4);

    CompiledMethod(Layout layout, long start, ByteBuffer header) {
        this.layout = layout;
        method = layout.method.in(header);
        originalPcOffset = (int) layout.originalPc.in(header);
        deoptHandler = layout.deoptHandler.of(start, header);
        handleDeoptHandler = layout.handleDeoptHandler.of(start, header);
        scopes = layout.scopes.of(start, header);
        scopesEnd = layout.scopesEnd.of(start, header);
        metadata = layout.metadata.of(start, header);
        long descriptions = layout.descriptions.of(start, header);
        long size = layout.descriptionsEnd.of(start, header) - descriptions;
        if (size < 0 || size > LARGEST_TABLE) {
            throw new ProcessMemory.Unreadable();
        }
        ByteBuffer table = layout.memory.read(descriptions, (int) size);
        offsets = new int[(int) size / layout.descriptionSize];
        scopeOffsets = new int[offsets.length];
        for (int i = 0; i < offsets.length; i++) {
            offsets[i] = table.getInt(i * layout.descriptionSize + layout.pcOffset);
            scopeOffsets[i] = table.getInt(i * layout.descriptionSize + layout.scopeOffset);
        }
    }

    int tableBytes() {
        return 2 * Integer.BYTES * offsets.length;
    }

    /** The wrapper of a native method has no bytecodes to describe. */
    boolean hasScopes() {
        return offsets.length > 0;
    }

    /** Whether the compiler described this very offset, as it does for each one that a Java call returns to. */
    boolean describes(int offset) {
        return Arrays.binarySearch(offsets, offset) >= 0;
    }

    boolean isDeoptHandler(long address) {
        return hasScopes() && (address == deoptHandler || address == handleDeoptHandler);
    }

    /**
     * The innermost frame of the instruction that ends at an offset; 0 if no scope covers it.
     *
     * @throws ProcessMemory.Unreadable if its scopes are gone, or do not lead to this method
     */
    int frameAt(int offset, Methods methods, FrameTable frames) {
        int found = Arrays.binarySearch(offsets, offset);
        int index = found >= 0 ? found : -found - 1;
        return index == offsets.length ? 0 : frameOf(scopeOffsets[index], 0, methods, frames);
    }

    private int frameOf(int scope, int depth, Methods methods, FrameTable frames) {
        int frame = scope == 0 ? 0 : framesOfScopes.get(scope);
        if (scope == 0 || frame != 0) {
            return frame;
        } else if (scope < 0 || scope >= scopesEnd - scopes || depth > DEEPEST_INLINING) {
            throw new ProcessMemory.Unreadable();
        }
        ByteBuffer in = layout.memory.read(scopes + scope, 3 * PackedInts.LONGEST);
        int outerScope = layout.packed.unsigned(in);
        int methodIndex = layout.packed.unsigned(in);
        int bytecodeIndex = layout.packed.unsigned(in) + layout.entryIndex;
        long address = layout.memory.word(metadata + Long.BYTES * (methodIndex - 1L));
        Methods.Method inScope = outerScope == 0 && address != method ? null : methods.trustedAt(address);
        if (inScope == null) {
            throw new ProcessMemory.Unreadable();
        }
        int outer = frameOf(outerScope, depth + 1, methods, frames);
        if (frames.depthOf(outer) > DEEPEST_INLINING) {
            throw new ProcessMemory.Unreadable(); // A chain can also grow on scopes that were read before.
        }
        frame = frames.frame(
                inScope.number,
                inScope.lineAt(bytecodeIndex),
                outer == 0 ? Execution.COMPILED : Execution.INLINED,
                outer);
        framesOfScopes.put(scope, frame);
        return frame;
    }
}
