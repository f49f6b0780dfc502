package dev.pugmark.linux.hotspot;

import dev.pugmark.linux.runtime.LoadedLibrary;
import dev.pugmark.linux.runtime.ProcessMemory;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;

/** HotSpot's description of its own structures. Names are written as in C++, such as {@code Klass::_name}. */
final class VmTables {
    private static final int MOST_ENTRIES = 1 << 14;
    private static final int LARGEST_STRUCTURE = 1 << 12;

    /** The JVM does not describe something that a walk needs. */
    static final class UnknownLayout extends RuntimeException {
        private static final long serialVersionUID = 1;

        UnknownLayout(String what) {
            super(what);
        }
    }

    /** A number in a structure, whose width differs between versions. */
    record Field(String name, int offset, int size) {
        long in(ByteBuffer structure) {
            if (offset < 0 || offset > structure.limit() - size) {
                throw new UnknownLayout("the place of " + name);
            }
            return switch (size) {
                case 1 -> structure.get(offset) & 0xff;
                case 2 -> structure.getChar(offset);
                case 4 -> structure.getInt(offset);
                default -> structure.getLong(offset);
            };
        }
    }

    private final ProcessMemory memory;
    private final LoadedLibrary library;
    /** An offset, or the address of a static field. */
    private final Map<String, Long> places = new HashMap<>();

    private final Map<String, Long> typeNames = new HashMap<>();
    private final Map<String, Integer> sizes = new HashMap<>();
    private final Map<String, Integer> constants = new HashMap<>();
    private final Long2ObjectOpenHashMap<String> texts = new Long2ObjectOpenHashMap<>();

    VmTables(ProcessMemory memory, LoadedLibrary library) {
        this.memory = memory;
        this.library = library;
        readFields();
        Field size = column("Type", "Size", Long.BYTES);
        readTable("Type", "TypeName", (name, entry) -> sizes.put(name, (int) size.in(entry)));
        Field value = column("IntConstant", "Value", Integer.BYTES);
        readTable("IntConstant", "Name", (name, entry) -> constants.put(name, (int) value.in(entry)));
        texts.clear();
    }

    boolean has(String field) {
        return places.containsKey(field);
    }

    /** The offset of the first of these fields that the JVM has. */
    int offset(String... fields) {
        return (int) address(nameOf(fields));
    }

    Field field(String... fields) {
        String name = nameOf(fields);
        long typeName = typeNames.getOrDefault(name, 0L);
        String type = typeName == 0 ? "*" : memory.text(typeName).replaceAll("const |volatile ", "");
        int size = switch (type) {
            case "int16_t", "uint16_t" -> Short.BYTES;
            case "int32_t", "uint32_t" -> Integer.BYTES;
            default -> type.endsWith("*") ? Long.BYTES : size(type);
        };
        if (size > Long.BYTES || Integer.bitCount(size) != 1) {
            throw new UnknownLayout("the size of " + name);
        }
        return new Field(name, offset(name), size);
    }

    /** The offset of a field of a known width, which is sure to lie inside its structure. */
    int offsetInside(String type, String field, int width) {
        int offset = offset(type + "::" + field);
        if (offset < 0 || offset > size(type) - width) {
            throw new UnknownLayout("the place of " + type + "::" + field);
        }
        return offset;
    }

    long address(String staticField) {
        return places.getOrDefault(nameOf(staticField), 0L);
    }

    /** The present value of a static pointer. */
    long pointer(String staticField) {
        return memory.word(address(staticField));
    }

    int size(String type) {
        Integer size = sizes.get(type);
        if (size == null || size <= 0 || size > LARGEST_STRUCTURE) {
            throw new UnknownLayout("the size of " + type);
        }
        return size;
    }

    int constantOr(String name, int otherwise) {
        return constants.getOrDefault(name, otherwise);
    }

    int constant(String... names) {
        for (String name : names) {
            Integer value = constants.get(name);
            if (value != null) {
                return value;
            }
        }
        throw new UnknownLayout(names[0]);
    }

    int majorVersion() {
        return memory.i32(address("Abstract_VM_Version::_vm_major_version"));
    }

    /** Whether a boolean {@code -XX} option is on. */
    boolean isOn(String option) {
        long flags = pointer("JVMFlag::flags");
        long count = Math.min(pointer("JVMFlag::numFlags"), MOST_ENTRIES);
        for (long at = flags, stride = size("JVMFlag"); count-- > 0; at += stride) {
            long name = memory.word(at + offset("JVMFlag::_name"));
            if (name != 0 && memory.text(name).equals(option)) {
                return memory.read(memory.word(at + offset("JVMFlag::_addr")), 1)
                                .get(0)
                        != 0;
            }
        }
        return false;
    }

    private String nameOf(String... fields) {
        for (String field : fields) {
            if (has(field)) {
                return field;
            }
        }
        throw new UnknownLayout(fields[0]);
    }

    private void readFields() {
        Field fieldName = column("Struct", "FieldName", Long.BYTES);
        Field typeName = column("Struct", "TypeString", Long.BYTES);
        Field isStatic = column("Struct", "IsStatic", Integer.BYTES);
        Field offset = column("Struct", "Offset", Long.BYTES);
        Field address = column("Struct", "Address", Long.BYTES);
        readTable("Struct", "TypeName", (type, entry) -> {
            String name = type.concat("::").concat(text(fieldName.in(entry)));
            places.put(name, (isStatic.in(entry) != 0 ? address : offset).in(entry));
            typeNames.put(name, typeName.in(entry));
        });
    }

    /** A table ends with an entry that has no name. */
    private void readTable(String table, String nameField, BiConsumer<String, ByteBuffer> take) {
        long at = exported("gHotSpotVM" + table + "s");
        int stride = (int) exported("gHotSpotVM" + table + "EntryArrayStride");
        if (stride > LARGEST_STRUCTURE) {
            throw new UnknownLayout("the size of an entry of its tables");
        }
        Field name = column(table, nameField, Long.BYTES);
        for (int i = 0; i < MOST_ENTRIES; i++, at += stride) {
            ByteBuffer entry = ByteBuffer.wrap(memory.bytes(at, stride)).order(ByteOrder.nativeOrder());
            if (name.in(entry) == 0) {
                return;
            }
            take.accept(text(name.in(entry)), entry);
        }
    }

    private String text(long address) {
        String text = texts.get(address);
        if (text == null) {
            text = memory.text(address);
            texts.put(address, text);
        }
        return text;
    }

    private Field column(String table, String field, int size) {
        String symbol = "gHotSpotVM" + table + "Entry" + field + "Offset";
        return new Field(symbol, (int) exported(symbol), size);
    }

    private long exported(String symbol) {
        long address = library.addressOf(symbol);
        if (address == 0) {
            throw new UnknownLayout(symbol);
        }
        return memory.word(address);
    }
}
