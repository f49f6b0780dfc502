package dev.pugmark.linux.hotspot;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** How a blob's header gives an address: as a pointer, as an offset from the blob, or as an offset from a pointer. */
record Place(VmTables.@Nullable Field pointer, VmTables.@Nullable Field offset) {
    static Place at(VmTables tables, String pointer) {
        return new Place(tables.field(pointer), null);
    }

    static Place within(VmTables tables, String offset) {
        return new Place(null, tables.field(offset));
    }

    static Place from(VmTables tables, String pointer, String offset) {
        return new Place(tables.field(pointer), tables.field(offset));
    }

    long of(long blob, ByteBuffer header) {
        return (pointer == null ? blob : pointer.in(header)) + (offset == null ? 0 : offset.in(header));
    }
}
