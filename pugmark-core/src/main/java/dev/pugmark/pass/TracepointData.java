package dev.pugmark.pass;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.binary.arch.ErrorNames;
import dev.pugmark.binary.arch.SystemCallNames;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.Mapping;
import dev.pugmark.machine.state.Task;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.perfdata.Tracepoint;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.recording.tracepoint.TracepointFields;
import dev.pugmark.recording.tracepoint.TracepointText;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The data of tracepoints' samples, with kernel addresses, system calls and errors named. Any thread may use one. */
public final class TracepointData {
    public static final String SYSTEM_CALL = "syscall";
    public static final String ERROR = "error";

    private final Map<Event, TracepointText> formats = new ConcurrentHashMap<>();

    /** As the kernel's format prints it; null unless the sample is a tracepoint's. */
    public @Nullable String textOf(ResolvedSample sample) {
        Tracepoint tracepoint = sample.header().tracepointOf(sample.event());
        return tracepoint == null
                ? null
                : formats.computeIfAbsent(sample.event(), _ -> new TracepointText(tracepoint))
                        .of(rawOf(sample), address -> kernelSymbol(sample, address));
    }

    /** See {@link TracepointFields#of}. A system call also has {@code syscall}, and a failed one {@code error}. */
    public static @Nullable Map<String, Object> fieldsOf(ResolvedSample sample) {
        Tracepoint tracepoint =
                sample.layout().has(SampleType.RAW) ? sample.header().tracepointOf(sample.event()) : null;
        if (tracepoint == null) {
            return null;
        }
        Map<String, Object> values =
                TracepointFields.of(tracepoint, rawOf(sample), address -> kernelSymbol(sample, address));
        if (isOfSystemCall(tracepoint)) {
            nameCall(sample, tracepoint, values);
        }
        return values;
    }

    public static boolean isOfSystemCall(Tracepoint tracepoint) {
        return tracepoint.system().equals("raw_syscalls") || tracepoint.system().equals("syscalls");
    }

    private static void nameCall(ResolvedSample sample, Tracepoint tracepoint, Map<String, Object> values) {
        Architecture kernel =
                Architectures.named(Objects.toString(sample.header().features().text(Feature.ARCH), ""));
        boolean isRaw = tracepoint.system().equals("raw_syscalls");
        Architecture caller = kernel == null || !isRaw ? kernel : callerOf(sample.task(), kernel);
        String name = caller != null && values.get(isRaw ? "id" : "__syscall_nr") instanceof Long number
                ? SystemCallNames.of(caller).nameOf(number)
                : null;
        if (name != null || !isRaw) {
            values.put(SYSTEM_CALL, name != null ? name : tracepoint.name().replaceFirst("^sys_(enter|exit)_", ""));
        }
        String error = kernel != null && values.get("ret") instanceof Long result ? ErrorNames.ofResult(result) : null;
        if (error != null) {
            values.put(ERROR, error);
        }
    }

    /** A 32-bit program has other numbers for its calls. Every other has at least its vDSO above 4 GiB. */
    private static @Nullable Architecture callerOf(Task task, Architecture kernel) {
        List<Mapping> mappings = task.user().mappings();
        if (mappings.isEmpty() || mappings.getLast().start() >>> Integer.SIZE != 0 || kernel.wordSize() == 4) {
            return kernel;
        }
        return kernel == Architectures.X86_64 ? Architectures.I386 : null;
    }

    private static Bytes rawOf(ResolvedSample sample) {
        SampleReader fields = sample.fields();
        return fields.bytes.slice(fields.rawAt, fields.rawSize);
    }

    private static @Nullable String kernelSymbol(ResolvedSample sample, long address) {
        if (sample.task().kernel().find(address) == null) {
            return null;
        }
        Location location = sample.locator().at(sample.task(), Misc.KERNEL, address, sample.fields().time);
        Symbol symbol = location.symbol();
        return symbol == null ? null : symbol.name() + "+0x" + Long.toHexString(location.offsetInSymbol());
    }
}
