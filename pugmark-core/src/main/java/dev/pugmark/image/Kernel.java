package dev.pugmark.image;

import dev.pugmark.PugmarkException;
import dev.pugmark.bytes.Bytes;
import dev.pugmark.bytes.CacheFolder;
import dev.pugmark.bytes.MappedFile;
import dev.pugmark.elf.ElfFile;
import dev.pugmark.model.BuildId;
import dev.pugmark.perfdata.Feature;
import dev.pugmark.perfdata.Features;
import dev.pugmark.perfdata.PerfData;
import dev.pugmark.records.MmapRecord;
import dev.pugmark.symbols.EmbeddedSymbols;
import dev.pugmark.symbols.Kallsyms;
import dev.pugmark.symbols.SymbolTable;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds the names of one kernel and its modules. Nothing is used unless it is known to be that kernel's. */
final class Kernel {
    private final PerfData data;
    private final Places places;
    private final DebugFiles debugFiles;
    private final Supplier<Map<String, EmbeddedSymbols>> embedded;
    private final Request request;
    private final Search search = new Search();
    private final Lazy<Optional<Kallsyms>> kallsyms = new Lazy<>(() -> Optional.ofNullable(findKallsyms()));

    /**
     * What the recording and the user say of a kernel.
     *
     * @param reference a symbol whose address at run time is {@code referenceAddress}; 0 if that was hidden
     * @param end where its mapping ends
     */
    record Request(
            boolean isGuest,
            @Nullable BuildId id,
            String reference,
            long referenceAddress,
            long end,
            @Nullable Path vmlinux,
            @Nullable Path kallsyms) {}

    Kernel(
            PerfData data,
            Places places,
            DebugFiles debugFiles,
            Supplier<Map<String, EmbeddedSymbols>> embedded,
            Request request) {
        this.data = data;
        this.places = places;
        this.debugFiles = debugFiles;
        this.embedded = embedded;
        this.request = request;
    }

    Names names() {
        ElfFile vmlinux = request.vmlinux() != null
                ? givenVmlinux(request.vmlinux())
                : request.kallsyms() == null ? findVmlinux() : null;
        if (vmlinux != null) {
            long[] bias = {0};
            BinaryNames names = debugFiles.namesOf(vmlinux, "vmlinux", address -> address + bias[0]);
            bias[0] = bias(names.binary().symbols());
            return names;
        }
        Optional<Kallsyms> table = kallsyms.get();
        if (table.isPresent()) {
            return new Names.OfTable(
                    table.get().table(),
                    bias(table.get().table()),
                    "no symbol of kallsyms covers them. Give the kernel with --vmlinux FILE");
        }
        EmbeddedSymbols stored = request.isGuest() ? null : embedded.get().get("[kernel.kallsyms]");
        String remedy = request.isGuest()
                ? "Give the guest's with --guestkallsyms FILE or --guestvmlinux FILE"
                : "Give that machine's with --kallsyms FILE or --vmlinux FILE";
        return stored != null
                ? new Names.OfTable(
                        stored.table(), 0, "the symbols stored in the recording do not cover them. " + remedy)
                : Names.OfTable.none(search.failure("no symbols of this kernel were found") + ". " + remedy);
    }

    /** A module's offsets count from the start of its mapping. */
    Names moduleNames(MmapRecord mmap, String shortName, @Nullable BuildId id) {
        Optional<Kallsyms> table = kallsyms.get();
        if (table.isPresent() && table.get().hasModule(shortName, mmap.start(), mmap.start() + mmap.length())) {
            return new Names.OfTable(table.get().table(), mmap.start(), "no symbol of kallsyms covers them");
        }
        Search moduleSearch = new Search();
        ElfFile file;
        if (id == null) {
            file = moduleSearch.elf(places.underSymfs(mmap.path()), _ -> null);
        } else {
            List<String> candidates = places.anywhere(mmap.path());
            candidates.addAll(places.caches(id, "elf"));
            candidates.addAll(places.debugFiles(id));
            file = moduleSearch.elf(candidates, Search.mustHave(id));
        }
        if (file != null) {
            return debugFiles.namesOf(file, mmap.path(), offset -> offset).withoutCode();
        }
        return Names.OfTable.none(
                moduleSearch.failure("the module was not found, and no kallsyms has it at this address")
                        + ". Give that boot's kallsyms with --kallsyms FILE, or the module with --symfs DIR");
    }

    /** What KASLR moved the kernel by, undone. */
    private long bias(SymbolTable table) {
        OptionalLong linked =
                request.referenceAddress() == 0 ? OptionalLong.empty() : table.addressOf(request.reference());
        if (linked.isEmpty() && (request.vmlinux() != null || request.kallsyms() != null)) {
            data.remarks()
                    .add("the kernel's symbols are used at their own addresses: "
                            + (request.referenceAddress() == 0
                                    ? "the recording does not say where it was loaded"
                                    : "they lack " + request.reference()));
        }
        return linked.isPresent() ? linked.getAsLong() - request.referenceAddress() : 0;
    }

    private ElfFile givenVmlinux(Path path) {
        ElfFile elf = ElfFile.open(path);
        String objection =
                request.id() == null ? null : Search.mustHave(request.id()).apply(elf);
        if (objection != null) {
            throw new PugmarkException(path + " " + objection + ". Give the vmlinux of the kernel that was recorded");
        }
        return elf;
    }

    private @Nullable ElfFile findVmlinux() {
        BuildId id = request.id();
        if (id == null || request.isGuest() || request.referenceAddress() == 0) {
            return null;
        }
        List<String> candidates =
                places.kernels(Objects.toString(data.header().features().text(Feature.OSRELEASE), ""));
        candidates.add(places.debugFiles(id).getFirst());
        // Not in the shared search: these many places would bury the reason why kallsyms was of no use.
        return new Search()
                .elf(
                        candidates,
                        elf -> elf.sectionWithContent(".symtab") == null
                                ? "is stripped"
                                : Search.mustHave(id).apply(elf));
    }

    private @Nullable Kallsyms findKallsyms() {
        if (request.kallsyms() != null) {
            Kallsyms given = read(request.kallsyms());
            if (given.table().isEmpty()) {
                throw new PugmarkException(
                        request.kallsyms()
                                + " has no line with an address, a type and a name. Copy /proc/kallsyms as root: for others its addresses are 0");
            }
            return given;
        }
        if (request.isGuest()) {
            return null;
        }
        Bytes stored = data.header().kallsyms();
        if (stored != null) {
            return new Kallsyms(stored);
        }
        for (String place : savedKallsyms()) {
            Path path = search.file(place);
            Kallsyms saved = path == null || !Files.isReadable(path) ? null : read(path);
            if (saved != null
                    && request.referenceAddress() != 0
                    && saved.table().addressOf(request.reference()).isPresent()) {
                return saved;
            }
        }
        return runningKallsyms();
    }

    private List<String> savedKallsyms() {
        List<String> saved = new ArrayList<>();
        Path recording = data.input().path();
        if (recording != null && Files.isDirectory(recording)) {
            saved.add(recording + "/kcore_dir/kallsyms");
        }
        if (request.id() != null) {
            saved.add(BuildIdCache.kallsyms(CacheFolder.defaultFolder(), request.id(), request.referenceAddress())
                    .toString());
            saved.addAll(places.caches(request.id(), "kallsyms"));
        }
        return saved;
    }

    private @Nullable Kallsyms runningKallsyms() {
        Path path = search.file(ThisMachine.KALLSYMS);
        BuildId running = ThisMachine.kernelBuildId();
        Features features = data.header().features();
        boolean unlabelled = request.id() == null && !features.has(Feature.OSRELEASE);
        boolean sameKernel = request.id() != null
                ? running != null && running.matches(request.id())
                : ThisMachine.isNamedIn(features);
        if (path == null || !Files.isReadable(path) || !(sameKernel || unlabelled)) {
            search.reject("the recording is not of the running kernel");
            return null;
        }
        Kallsyms live = read(path);
        if (live.table().isEmpty() || request.referenceAddress() == 0) {
            search.reject(
                    "kernel addresses " + (live.table().isEmpty() ? "are" : "were")
                            + " hidden from this user (sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1 shows them)");
            return null;
        }
        if (live.table().addressOf(request.reference()).orElse(0) != request.referenceAddress()
                || (unlabelled
                        && live.table().addressOf("_etext").orElse(0) != request.end()
                        && live.table().addressOf("_edata").orElse(0) != request.end())) {
            search.reject("the recording is not of this boot");
            return null;
        }
        if (unlabelled) {
            data.remarks()
                    .add(
                            "the recording does not name its kernel; it is taken to be the running one, which starts and ends at the same addresses");
        }
        return live;
    }

    private static Kallsyms read(Path path) {
        MappedFile file = MappedFile.open(path);
        return new Kallsyms(file.slice(0, file.size(), ByteOrder.LITTLE_ENDIAN));
    }
}
