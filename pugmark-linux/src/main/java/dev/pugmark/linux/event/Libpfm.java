package dev.pugmark.linux.event;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.linux.sys.Libc;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The names that libpfm4 knows for this processor, or for the one in {@code $LIBPFM_FORCE_PMU}. */
@SuppressWarnings("restricted")
final class Libpfm implements VendorEvents {
    private static final int USER_AND_KERNEL = 9;
    private static final int PERF_EVENT_INTERFACE = 1;
    private static final int NOT_FOUND = -4;
    private static final int ATTR_SIZE = 128;
    private static final int MOST_PMUS = 2048;

    // The first ABI of pfm_pmu_info_t, pfm_event_info_t and pfm_event_attr_info_t; all start with name and description.
    private static final int STRUCT_SIZE = 128;
    private static final int PMU_KIND = 28;
    private static final int PMU_FIRST_EVENT = 36;
    private static final int PMU_FLAGS = 52;
    private static final int KIND_CORE = 1;
    private static final int KIND_UNCORE = 2;
    private static final int EVENT_ATTRIBUTE_COUNT = 52;
    private static final int ATTRIBUTE_KIND = 40;
    private static final int UNIT_MASK = 1;

    private static final class Loaded {
        static final @Nullable Libpfm INSTANCE = load();
    }

    private final SymbolLookup library;

    private Libpfm(SymbolLookup library) {
        this.library = library;
    }

    /** Null if the library is not installed. */
    static @Nullable Libpfm installed() {
        return Loaded.INSTANCE;
    }

    @Override
    public synchronized List<EventSpec> find(String name, @Nullable Pmu named) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attr = arena.allocate(ATTR_SIZE, 8);
            MemorySegment request = arena.allocate(STRUCT_SIZE, 8);
            request.set(JAVA_LONG, 0, attr.address());
            int result = call(
                    "pfm_get_os_event_encoding",
                    arena.allocateFrom(name).address(),
                    USER_AND_KERNEL,
                    PERF_EVENT_INTERFACE,
                    request.address());
            if (result != 0) {
                if (result == NOT_FOUND || name.contains(".")) {
                    return List.of();
                }
                String reason = Libc.text(Libc.call(library.findOrThrow("pfm_strerror"), result, 0, 0, 0, 0, 0));
                throw new PugmarkException("libpfm4 cannot encode " + name + ": " + reason + "; see pugmark list "
                        + name.split(":", -1)[0]);
            }
            EventAttr encoded =
                    EventAttr.read(Bytes.copyOf(attr.toArray(JAVA_BYTE), ByteOrder.nativeOrder(), "libpfm4"));
            return List.of(EventSpec.of(name, encoded.type(), encoded.config())
                    .with(AttrField.CONFIG1, encoded.get(AttrField.CONFIG1))
                    .with(AttrField.CONFIG2, encoded.get(AttrField.CONFIG2)));
        }
    }

    @Override
    public synchronized Map<String, String> descriptions() {
        Map<String, String> found = new TreeMap<>();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment info = arena.allocate(STRUCT_SIZE, 8);
            for (int pmu = 0; pmu < MOST_PMUS; pmu++) {
                boolean present =
                        call("pfm_get_pmu_info", pmu, info.fill((byte) 0).address(), 0, 0) == 0 && isPresent(info);
                int kind = info.get(JAVA_INT, PMU_KIND);
                int event = present && (kind == KIND_CORE || kind == KIND_UNCORE)
                        ? info.get(JAVA_INT, PMU_FIRST_EVENT)
                        : -1;
                for (; event != -1; event = call("pfm_get_event_next", event, 0, 0, 0)) {
                    describe(event, info, found);
                }
            }
        }
        return found;
    }

    private void describe(int event, MemorySegment info, Map<String, String> found) {
        if (call(
                        "pfm_get_event_info",
                        event,
                        PERF_EVENT_INTERFACE,
                        info.fill((byte) 0).address(),
                        0)
                != 0) {
            return;
        }
        String name = text(info, 0).toLowerCase(Locale.ROOT);
        String description = text(info, 8);
        boolean masks = false;
        for (int i = 0, count = info.get(JAVA_INT, EVENT_ATTRIBUTE_COUNT); i < count; i++) {
            if (call(
                                    "pfm_get_event_attr_info",
                                    event,
                                    i,
                                    PERF_EVENT_INTERFACE,
                                    info.fill((byte) 0).address())
                            == 0
                    && info.get(JAVA_INT, ATTRIBUTE_KIND) == UNIT_MASK) {
                found.put(name + "." + text(info, 0).toLowerCase(Locale.ROOT), text(info, 8));
                masks = true;
            }
        }
        if (!masks) {
            found.put(name, description);
        }
    }

    /** The first bit field of the flags. */
    private static boolean isPresent(MemorySegment pmu) {
        int flags = pmu.get(JAVA_INT, PMU_FLAGS);
        return ByteOrder.nativeOrder() == ByteOrder.LITTLE_ENDIAN ? (flags & 1) != 0 : flags < 0;
    }

    private static String text(MemorySegment struct, int at) {
        long pointer = struct.get(JAVA_LONG, at);
        return pointer == 0 ? "" : Libc.text(pointer);
    }

    private int call(String function, long a, long b, long c, long d) {
        return (int) Libc.call(library.findOrThrow(function), a, b, c, d, 0, 0);
    }

    private static @Nullable Libpfm load() {
        try {
            Libpfm library = new Libpfm(SymbolLookup.libraryLookup("libpfm.so.4", Arena.global()));
            return library.call("pfm_initialize", 0, 0, 0, 0) == 0 ? library : null;
        } catch (IllegalArgumentException notInstalled) {
            return null;
        }
    }
}
