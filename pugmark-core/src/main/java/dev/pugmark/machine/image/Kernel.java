package dev.pugmark.machine.image;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Lazy;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.bytes.TextFiles;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.ModuleText;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.binary.elf.Segment;
import dev.pugmark.binary.symbols.Kallsyms;
import dev.pugmark.binary.symbols.SymbolTable;
import dev.pugmark.recording.archive.Role;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.perfdata.KeptFile;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.records.MmapRecord;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds the names and the code of one kernel and its modules. Nothing is used unless it is known to be that kernel's. */
public final class Kernel {
    /** x86 kernels are moved by multiples of this. */
    public static final long KASLR_STEP = 1 << 21;

    private static final long LONGEST_IMAGE = 128L << 20;

    private final PerfData data;
    private final Places places;
    private final DebugFiles debugFiles;
    private final Supplier<Map<String, EmbeddedSymbols>> embedded;
    private final Request request;
    private final KallsymsSearch kallsymsSearch;
    private final Lazy<Optional<Kallsyms>> kallsyms;
    private final Lazy<Optional<Vmlinux>> vmlinux = Lazy.kept(() -> Optional.ofNullable(openVmlinux()));
    private final Lazy<Optional<ElfFile>> liveText = Lazy.kept(() -> Optional.ofNullable(findLiveText()));
    private final Lazy<Optional<BinaryNames>> ownNames = Lazy.kept(() -> Optional.ofNullable(readOwnNames()));
    private final Lazy<Slide> statedSlide = Lazy.kept(this::findSlide);
    private final Lazy<Names> names = Lazy.kept(this::findNames);
    private final Lazy<InitText> initText = Lazy.kept(this::findInitText);
    private final Lazy<Map<String, Long>> addresses = Lazy.kept(this::readAddresses);
    private volatile @Nullable Slide tracedSlide;
    private volatile @Nullable Bytes inferredText;

    /**
     * What KASLR moved the kernel by: a traced address minus the one in vmlinux.
     *
     * @param source what tells it; empty if nothing does
     */
    public record Slide(long offset, String source) {
        public static final Slide UNKNOWN = new Slide(0, "");
    }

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
            @Nullable Path kallsyms,
            @Nullable Path kcore,
            KernelHints hints) {}

    /** {@code offset} counts from the start of the module's mapping. */
    public record ModuleCode(long offset, Bytes text) {}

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
        kallsymsSearch = new KallsymsSearch(data, places, request);
        kallsyms = Lazy.kept(() -> {
            Kallsyms found = kallsymsSearch.find();
            noteUse(Role.KALLSYMS, found == null ? null : kallsymsSearch.file());
            return Optional.ofNullable(found);
        });
    }

    public KernelHints hints() {
        return request.hints();
    }

    /** Where the recording says that its text began in that boot; 0 if that was hidden. */
    public long referenceAddress() {
        return request.referenceAddress();
    }

    public @Nullable Vmlinux vmlinux() {
        return vmlinux.get().orElse(null);
    }

    /** The text that was given in the place of the vmlinux, if any was. */
    public @Nullable Path listing() {
        Path given = request.vmlinux();
        return given != null && !request.isGuest() && vmlinux() == null ? given : null;
    }

    /** A core file with the code as it ran. */
    public @Nullable ElfFile liveText() {
        return liveText.get().orElse(null);
    }

    /** The {@code .text} of {@link #vmlinux}, as it is thought to have run. */
    public @Nullable Bytes inferredText() {
        return inferredText;
    }

    /** Must come before the first of its code is asked for. */
    public void useInferredText(Bytes text) {
        inferredText = text;
    }

    public Slide slide() {
        return Objects.requireNonNullElseGet(tracedSlide, statedSlide);
    }

    /** Must come before the first name is asked for. */
    public void useSlide(Slide found) {
        tracedSlide = found;
    }

    /** The code that runs at boot, at the addresses that it had then. */
    private record InitText(long start, long size) {}

    boolean isInitText(long address) {
        return request.referenceAddress() != 0
                && Long.compareUnsigned(address - request.referenceAddress(), LONGEST_IMAGE) < 0
                && Long.compareUnsigned(
                                address - initText.get().start(), initText.get().size())
                        < 0;
    }

    /** Where a function was at run time. */
    OptionalLong addressOf(String function) {
        Long listed = addresses.get().get(function);
        return listed == null ? OptionalLong.empty() : OptionalLong.of(listed - names().addressOf(0));
    }

    private Map<String, Long> readAddresses() {
        Map<String, Long> byName = new HashMap<>();
        table().forEach(byName::putIfAbsent);
        return byName;
    }

    private SymbolTable table() {
        return switch (names()) {
            case Names.OfTable listed -> listed.table();
            case BinaryNames own -> own.binary().symbols();
            default -> SymbolTable.EMPTY;
        };
    }

    private InitText findInitText() {
        SymbolTable table = table();
        long bias = names().addressOf(0);
        OptionalLong start = table.addressOf("_sinittext");
        OptionalLong end = table.addressOf("_einittext");
        return start.isEmpty() || end.isEmpty()
                ? new InitText(request.end(), table.isEmpty() ? 0 : LONGEST_IMAGE)
                : new InitText(start.getAsLong() - bias, end.getAsLong() - start.getAsLong());
    }

    Names names() {
        return names.get();
    }

    private Names findNames() {
        Vmlinux file = request.vmlinux() != null || request.kallsyms() == null ? vmlinux() : null;
        if (file != null) {
            if (slide().equals(Slide.UNKNOWN)) {
                data.findings()
                        .add(FindingKind.NAMES_UNSURE
                                .about(
                                        "the kernel",
                                        "the kernel's symbols are used at their own addresses: nothing says where it was loaded")
                                .remedy(". If it was moved, give --kaslr HEX"));
            }
            Optional<BinaryNames> own = ownNames.get();
            return own.isPresent()
                    ? own.get()
                    : new Names.OfTable(
                            file.standIn().table(),
                            file.standIn().bias() - slide().offset(),
                            file.standIn().whyUnnamed());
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
                : Names.OfTable.none(kallsymsSearch
                        .search
                        .failure(FindingKind.UNNAMED, "no symbols of this kernel were found")
                        .remedy(". " + remedy));
    }

    /** A module's offsets count from the start of its mapping. */
    Names moduleNames(MmapRecord mmap, String shortName, @Nullable BuildId id) {
        Optional<Kallsyms> table = kallsyms.get();
        if (table.isPresent() && table.get().hasModule(shortName, mmap.start(), mmap.start() + mmap.length())) {
            return new Names.OfTable(table.get().table(), mmap.start(), "no symbol of kallsyms covers them");
        }
        Search search = new Search();
        ElfFile file = moduleFile(mmap, id, search);
        EmbeddedSymbols stored = embedded.get().get(mmap.path());
        long bias = stored == null ? 0 : stored.textAddress() - stored.textOffset();
        if (file != null) {
            return debugFiles
                    .namesOf(file, mmap.path(), offset -> offset + bias)
                    .withoutCode();
        }
        Finding why = search.failure(
                        FindingKind.UNNAMED, "the module was not found, and no kallsyms has it at this address")
                .remedy(". Give that boot's kallsyms with --kallsyms FILE, or the module with --symfs DIR");
        if (stored != null && !stored.table().isEmpty()) {
            return new Names.OfTable(stored.table(), bias, why);
        }
        // simpleperf and hiperf store what they read in kallsyms among the kernel's own symbols.
        EmbeddedSymbols ofKernel = request.isGuest() ? null : embedded.get().get(Images.HOST_KERNEL);
        return ofKernel == null
                ? Names.OfTable.none(why)
                : new Names.OfTable(
                        ofKernel.table().within(mmap.start(), mmap.start() + mmap.length()), mmap.start(), why);
    }

    /** Null unless the file is found and the recording says where in the module's memory its code was put. */
    @Nullable
    ModuleCode moduleCode(MmapRecord mmap, @Nullable BuildId id) {
        EmbeddedSymbols stored = embedded.get().get(mmap.path());
        ElfFile file = stored == null ? null : moduleFile(mmap, id, new Search());
        Bytes text = file == null ? Bytes.EMPTY : ModuleText.of(file);
        return stored == null || text.length() == 0
                ? null
                : new ModuleCode(stored.textOffset() - stored.textAddress(), text);
    }

    private @Nullable ElfFile moduleFile(MmapRecord mmap, @Nullable BuildId id, Search search) {
        return debugFiles.stores().elf(Role.BINARY, Stores.keyOf(mmap, id), () -> {
            if (id == null) {
                return search.elf(places.underSymfs(mmap.path()), _ -> null);
            }
            List<String> candidates = places.anywhere(mmap.path());
            candidates.addAll(places.caches(id, "elf"));
            candidates.addAll(places.debugFiles(id));
            return search.elf(candidates, Search.mustHave(id));
        });
    }

    /** What KASLR moved the kernel by, undone. */
    private long bias(SymbolTable table) {
        OptionalLong linked =
                request.referenceAddress() == 0 ? OptionalLong.empty() : table.addressOf(request.reference());
        if (linked.isEmpty() && request.kallsyms() != null) {
            data.findings()
                    .add(FindingKind.NAMES_UNSURE.about(
                            "the kernel",
                            "the kernel's symbols are used at their own addresses: "
                                    + (request.referenceAddress() == 0
                                            ? "the recording does not say where it was loaded"
                                            : "they lack " + request.reference())));
        }
        return linked.isPresent() ? linked.getAsLong() - request.referenceAddress() : 0;
    }

    private @Nullable BinaryNames readOwnNames() {
        Vmlinux file = vmlinux();
        BinaryNames names =
                file == null ? null : debugFiles.namesOf(file.elf(), "vmlinux", address -> address - slide().offset());
        return names == null || names.binary().isStripped() ? null : names;
    }

    private Slide findSlide() {
        Vmlinux file = vmlinux();
        if (request.hints().kaslr().isPresent()) {
            return new Slide(request.hints().kaslr().getAsLong(), "--kaslr");
        } else if (file == null) {
            return Slide.UNKNOWN;
        }
        OptionalLong linked =
                request.referenceAddress() == 0 ? OptionalLong.empty() : linkAddressOf(request.reference(), file);
        if (linked.isPresent()) {
            return new Slide(request.referenceAddress() - linked.getAsLong(), "the recording");
        }
        OptionalLong listed =
                kallsyms.get().map(found -> found.table().addressOf("_stext")).orElse(OptionalLong.empty());
        linked = linkAddressOf("_stext", file);
        // A System.map has the link addresses, and so says nothing.
        if (listed.isPresent() && linked.isPresent() && !listed.equals(linked)) {
            return new Slide(listed.getAsLong() - linked.getAsLong(), "kallsyms");
        }
        ElfFile live = liveText();
        Section text = file.elf().section(".text");
        for (Segment segment : live == null || text == null ? List.<Segment>of() : live.segments()) {
            long offset = segment.address() - file.textAddress();
            if (segment.fileSize() >= requireNonNull(text).size()
                    && offset % KASLR_STEP == 0
                    && offset >= 0
                    && offset < 1 << 30) {
                return new Slide(offset, "the live text");
            }
        }
        return Slide.UNKNOWN;
    }

    private OptionalLong linkAddressOf(String name, Vmlinux file) {
        Optional<BinaryNames> own = ownNames.get();
        if (own.isPresent()) {
            return own.get().binary().symbols().addressOf(name);
        }
        OptionalLong found = file.standIn().table().addressOf(name);
        return found.isPresent()
                ? OptionalLong.of(found.getAsLong() - file.standIn().bias())
                : found;
    }

    /** An archive takes the file along, and gives it back as if by its flag. */
    private void noteUse(Role role, @Nullable MappedFile file) {
        if (file != null && !request.isGuest()) {
            debugFiles.stores().note(role, "", file);
        }
    }

    private @Nullable ElfFile findLiveText() {
        ElfFile live = request.isGuest()
                ? null
                : KcoreSearch.find(
                        data,
                        request,
                        () -> kallsyms.get()
                                .filter(_ -> kallsymsSearch.isRunning())
                                .orElse(null));
        noteUse(Role.KCORE, live != null && live.file().name().equals(KeptFile.KCORE) ? live.file() : null);
        return live;
    }

    private @Nullable Vmlinux openVmlinux() {
        MappedFile given = request.vmlinux() == null || request.isGuest() ? null : MappedFile.open(request.vmlinux());
        if (given != null && TextFiles.isText(given)) {
            noteUse(Role.VMLINUX, given);
            data.findings()
                    .add(FindingKind.CODE_UNSURE
                            .that(given.name(), " is text, so it is read as a listing of the kernel's code on disk")
                            .consequence(". It serves only a hardware trace, and has no tables to infer patches from"));
            return null;
        }
        ElfFile elf = request.vmlinux() != null ? givenVmlinux(request.vmlinux()) : findVmlinux();
        noteUse(Role.VMLINUX, elf == null ? null : elf.file());
        return elf == null
                ? null
                : new Vmlinux(
                        elf,
                        elf.sectionWithContent(".symtab") == null
                                ? kallsyms.get().orElse(null)
                                : null);
    }

    private ElfFile givenVmlinux(Path path) {
        ElfFile elf = Vmlinux.open(path);
        String objection =
                request.id() == null ? null : Search.mustHave(request.id()).apply(elf);
        if (objection != null && !request.hints().isForced()) {
            throw new PugmarkException(path + " " + objection
                    + ". Give the vmlinux of the kernel that was recorded, or add --force to use this one");
        } else if (objection != null) {
            data.findings()
                    .add(FindingKind.NAMES_UNSURE
                            .about(path.toString(), path + " " + objection)
                            .consequence(", so the kernel's names and code may be wrong"));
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
}
