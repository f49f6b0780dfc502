package dev.pugmark.machine.image;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.bytes.HeapLimit;
import dev.pugmark.base.bytes.Lazy;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.symbols.SymbolTable;
import dev.pugmark.machine.identity.Mapped;
import dev.pugmark.recording.perfdata.BuildIdEntry;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.MmapRecord;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes the images of a recording, each once however many passes ask. Call it from the thread that reads the records. */
public final class Images {
    public static final String HOST_KERNEL = "[kernel.kallsyms]";
    public static final String GUEST_KERNEL = "[guest.kernel.kallsyms]";

    private static final int CHARACTERS_LIKE_AN_IMAGE = 512;

    private record UserImage(Image image, Mapped mapped) {}

    private final PerfData data;
    private final SymbolOptions options;
    private final Places places;
    private final Stores stores;
    private final DebugFiles debugFiles;
    private final Lazy<Map<String, EmbeddedSymbols>> embedded;
    private final UserBinaries binaries;
    private final Map<List<Object>, UserImage> files = new HashMap<>();
    private final Map<List<Object>, BuildIdEntry> mappedIds = new LinkedHashMap<>();
    private final Map<Integer, RuntimeCode> runtimes = new ConcurrentHashMap<>();
    private final AtomicInteger locationCount;
    private final String guestKernelName;
    private final Map<Boolean, Kernel> kernels = new HashMap<>();
    private final Map<Image, Kernel> kernelsByImage;
    private final Map<Image, Supplier<Kernel.@Nullable ModuleCode>> moduleCode = new ConcurrentHashMap<>();
    private final Map<List<Object>, Image> others = new HashMap<>();
    private final Map<List<Object>, GeneratedCode> generated = new HashMap<>();
    private final Map<Integer, Images> guests = new HashMap<>();
    private final Map<String, Location> markers = new ConcurrentHashMap<>();
    private volatile @Nullable Image hostImage;
    private long pathCharacters;
    private final Image[] unmapped = new Image[Misc.MODE_MASK + 1];

    public Images(PerfData data, SymbolOptions options) {
        this(data, options, null, GUEST_KERNEL);
    }

    private Images(PerfData data, SymbolOptions options, @Nullable Images host, String guestKernelName) {
        locationCount = host == null ? new AtomicInteger() : host.locationCount;
        kernelsByImage = host == null ? new ConcurrentHashMap<>() : host.kernelsByImage;
        this.guestKernelName = guestKernelName;
        this.data = data;
        this.options = ArchivedFlags.fillIn(options, data.input().archive());
        places = new Places(options);
        stores = new Stores(data);
        debugFiles = new DebugFiles(places, stores, data.findings());
        embedded = Lazy.kept(() -> EmbeddedSymbols.of(data.header().features()));
        binaries = new UserBinaries(data, places, debugFiles, embedded);
        for (int mode = 0; mode < unmapped.length; mode++) {
            Names none = Names.OfTable.none(whyUnmapped(mode));
            unmapped[mode] = new Image(this, Image.Kind.UNKNOWN, mode, "[unknown]", "[unknown]", null, () -> none);
        }
    }

    /** What {@code --guestmount} has for each guest, by the host's process that runs it. */
    public Map<Integer, GuestFiles> mountedGuests() {
        return GuestFiles.under(options.guestMount());
    }

    /** The maker of one guest's images. */
    public Images ofGuest(int pid, @Nullable GuestFiles files) {
        return guests.computeIfAbsent(
                pid,
                _ -> new Images(
                        data,
                        files == null ? options : files.addTo(options),
                        this,
                        "[guest.kernel.kallsyms." + pid + "]"));
    }

    /** The image of a file that a guest's process mapped, under its path in the guest. */
    public Image guestFile(String path, @Nullable Path file) {
        return unlabelled(Image.Kind.USER, Misc.GUEST_USER, path, 0, () -> {
            if (file == null || !ElfFile.isElf(MappedFile.open(file))) {
                return Names.OfTable.none("the guest's folder under --guestmount has no such ELF file");
            }
            ElfFile elf = ElfFile.open(file);
            return debugFiles.namesOf(elf, path, elf::addressOf);
        });
    }

    /** The image of a file that a process mapped. */
    public Image file(MmapRecord mmap) {
        UserImage known = files.computeIfAbsent(Mapped.keyOf(mmap, data.header()), _ -> {
            pathCharacters += mmap.path().length();
            HeapLimit.IMAGES.check(files.size() + pathCharacters / CHARACTERS_LIKE_AN_IMAGE);
            noteId(mmap, mmap.path());
            Mapped mapped = new Mapped(mmap, data.header());
            return new UserImage(
                    new Image(
                            this,
                            Image.Kind.USER,
                            Misc.USER,
                            mmap.path(),
                            Places.baseName(mmap.path()),
                            mapped.id(),
                            () -> binaries.find(mapped)),
                    mapped);
        });
        known.mapped().add(mmap);
        return known.image();
    }

    /** The image of an ELF file that the user names as code. */
    public Image given(String path, ElfFile elf) {
        return given(
                path,
                () -> debugFiles.namesOf(elf, Path.of(path).toAbsolutePath().toString(), elf::addressOf));
    }

    public Image given(String path, Names.OfDump dump) {
        return unlabelled(Image.Kind.USER, Misc.USER, path, dump.bias(), () -> dump);
    }

    public Image given(String path, Supplier<Names> names) {
        return unlabelled(Image.Kind.USER, Misc.USER, path, 0, names);
    }

    private Image unlabelled(Image.Kind kind, int mode, String path, long variant, Supplier<Names> names) {
        return others.computeIfAbsent(
                List.of(mode, path, variant),
                _ -> new Image(this, kind, mode, path, Places.baseName(path), null, names));
    }

    /** The image of any mapping, as the machine has it but for generated code. */
    public Image of(MmapRecord mmap) {
        if (!Misc.isKernel(mmap.mode())) {
            return file(mmap);
        }
        return mmap.path().startsWith("[kernel.kallsyms") || mmap.path().startsWith("[guest.kernel")
                ? kernel(Misc.isGuest(mmap.mode()), mmap)
                : module(mmap);
    }

    private static List<Object> keyOf(MmapRecord mmap) {
        return List.of(
                mmap.mode(),
                mmap.path(),
                mmap.start(),
                mmap.length(),
                mmap.fileOffset(),
                String.valueOf(mmap.buildId()));
    }

    public KernelHints hints() {
        return options.hints();
    }

    /** A kernel's image, from its mapping; null where the recording has none. */
    public Image kernel(boolean isGuest, @Nullable MmapRecord mmap) {
        Image image =
                others.computeIfAbsent(mmap == null ? List.of(isGuest) : keyOf(mmap), _ -> newKernel(isGuest, mmap));
        kernels.put(isGuest, requireNonNull(kernelOf(image)));
        hostImage = isGuest ? hostImage : image;
        return image;
    }

    private Image newKernel(boolean isGuest, @Nullable MmapRecord mmap) {
        String name = isGuest ? guestKernelName : HOST_KERNEL;
        String reference = mmap == null ? "" : mmap.path().substring(mmap.path().indexOf(']') + 1);
        BuildId id = mmap == null ? data.header().buildIdOf(name) : idOf(mmap, name);
        Kernel kernel = new Kernel(
                data,
                places,
                debugFiles,
                embedded,
                new Kernel.Request(
                        isGuest,
                        id != null || isGuest ? id : renamedKernelId(),
                        reference,
                        mmap == null || reference.isEmpty() ? 0 : mmap.fileOffset(),
                        mmap == null ? 0 : mmap.start() + mmap.length(),
                        isGuest ? options.guestVmlinux() : options.vmlinux(),
                        isGuest ? options.guestKallsyms() : options.kallsyms(),
                        isGuest ? null : options.kcore(),
                        isGuest ? options.hints().forGuest() : options.hints()));

        Image image = new Image(
                this, Image.Kind.KERNEL, isGuest ? Misc.GUEST_KERNEL : Misc.KERNEL, name, name, id, kernel::names);
        kernelsByImage.put(image, kernel);

        return image;
    }

    /** Null unless the image is a kernel itself. Any thread may ask. */
    public @Nullable Kernel kernelOf(Image image) {
        return kernelsByImage.get(image);
    }

    /** Null if neither the recording nor the user names one. Any thread may ask. */
    public @Nullable Image hostImage() {
        return hostImage;
    }

    public @Nullable Kernel hostKernel() {
        Image image = hostImage;
        return image == null ? null : kernelOf(image);
    }

    /** Whether the user gave the host kernel's symbols, so that they apply even where no mapping is recorded. */
    public boolean isKernelGiven() {
        return options.vmlinux() != null || options.kallsyms() != null || options.kcore() != null;
    }

    public Image module(MmapRecord mmap) {
        boolean isGuest = Misc.isGuest(mmap.mode());
        if (!kernels.containsKey(isGuest)) {
            kernel(isGuest, null);
        }
        return others.computeIfAbsent(keyOf(mmap), _ -> newModule(mmap, requireNonNull(kernels.get(isGuest))));
    }

    private Image newModule(MmapRecord mmap, Kernel kernel) {
        String file = Places.baseName(mmap.path());
        int extension = file.indexOf(".ko");
        String shortName =
                extension < 0 ? file : "[" + file.substring(0, extension).replace('-', '_') + "]";
        BuildId id = idOf(mmap, mmap.path());
        Image image = new Image(
                this,
                Image.Kind.KERNEL,
                mmap.mode(),
                mmap.path(),
                shortName,
                id,
                () -> kernel.moduleNames(mmap, shortName, id));
        moduleCode.put(image, () -> kernel.moduleCode(mmap, id));
        return image;
    }

    /** Null unless the image is a module whose code can be read from its file. Any thread may ask. */
    public Kernel.@Nullable ModuleCode codeOfModule(Image image) {
        return moduleCode.getOrDefault(image, () -> null).get();
    }

    /** simpleperf stores the symbols of a process's perf map, but no mapping for them. This makes those mappings. */
    public List<MmapRecord> storedPerfMap(int pid) {
        if (!data.header().features().isOfSimpleperf()) {
            return List.of();
        }
        String path = "perf-" + pid + ".map";
        EmbeddedSymbols stored = embedded.get().get(path);
        List<MmapRecord> mappings = new ArrayList<>();
        if (stored != null) {
            stored.table()
                    .forEachExtent((start, end) -> mappings.add(new MmapRecord(
                            Misc.USER,
                            pid,
                            pid,
                            start,
                            end - start,
                            start,
                            null,
                            0,
                            0,
                            0,
                            0,
                            MmapRecord.EXECUTE,
                            0,
                            path)));
        }
        return mappings;
    }

    /** A BPF program or a trampoline: one function that the kernel made at run time. */
    public Image kernelFunction(String name, long size) {
        return unlabelled(Image.Kind.KERNEL, Misc.KERNEL, name, size, () -> {
            SymbolTable.Builder table = new SymbolTable.Builder();
            table.add(0, size, name);
            return new Names.OfTable(table.build(), 0, "they lie outside it");
        });
    }

    /** {@code since} is when the process first mapped such code; 0 if that was before the recording. */
    public GeneratedCode generatedCode(int pid, long since) {
        return generated.computeIfAbsent(
                List.of(pid, since),
                _ -> new GeneratedCode(this, new RuntimeFiles(data, places, stores, pid, since), pid));
    }

    /** A location that is no code, and has only a name. Any thread may ask. */
    public Location marker(String text) {
        return markers.computeIfAbsent(text, _ -> {
            SymbolTable.Builder table = new SymbolTable.Builder();
            table.add(0, 1, text);
            Names names = new Names.OfTable(table.build(), 0, "");
            return new Image(this, Image.Kind.UNKNOWN, Misc.USER, "[waits]", "[waits]", null, () -> names).locate(0);
        });
    }

    /** The calls before return addresses that are given as lines of {@code function+0xOFFSET}. Any thread may ask. */
    public List<Location> kernelFrames(String lines) {
        Image image = hostImage;
        Kernel kernel = hostKernel();
        List<Location> frames = new ArrayList<>();
        for (String line : image == null || kernel == null ? new String[0] : lines.split("\n", -1)) {
            int plus = line.indexOf("+0x");
            OptionalLong start = plus > 0 && line.substring(plus + 3).matches("\\p{XDigit}{1,8}")
                    ? requireNonNull(kernel).addressOf(line.substring(0, plus))
                    : OptionalLong.empty();
            if (start.isPresent()) {
                frames.add(requireNonNull(image)
                        .locate(start.getAsLong() + Long.parseLong(line.substring(plus + 3), 16) - 1));
            }
        }
        return frames;
    }

    /** The image of an address that no mapping covers. The code that boots a kernel lies after its mapping. */
    public Image outsideMappings(int mode, long address) {
        Kernel kernel = mode == Misc.KERNEL ? hostKernel() : null;
        return kernel != null && kernel.isInitText(address) ? requireNonNull(hostImage) : unmapped[mode];
    }

    /** Any thread may ask. */
    public RuntimeCode runtimeCode(int pid) {
        return runtimes.computeIfAbsent(
                pid, _ -> new RuntimeCode(this, data.header().notes().runtimes(), pid));
    }

    /** The stand-in for addresses of a {@link Misc} mode that no mapping covers. */
    public Image unmapped(int mode) {
        return unmapped[mode];
    }

    /** The build ids of the header, then those that only mappings gave. */
    public List<BuildIdEntry> buildIds() {
        List<BuildIdEntry> all = new ArrayList<>(data.header().buildIds());
        for (BuildIdEntry entry : mappedIds.values()) {
            BuildId listed = data.header().buildIdOf(entry.path());
            if (listed == null || !listed.matches(entry.id())) {
                all.add(entry);
            }
        }
        return all;
    }

    public PerfData data() {
        return data;
    }

    public Stores stores() {
        return stores;
    }

    Findings findings() {
        return data.findings();
    }

    int nextLocationId() {
        int id = locationCount.getAndIncrement();
        HeapLimit.ADDRESSES.check(id);
        return id;
    }

    private @Nullable BuildId idOf(MmapRecord mmap, String listedAs) {
        noteId(mmap, listedAs);
        return mmap.buildId() != null ? mmap.buildId() : data.header().buildIdOf(listedAs);
    }

    private void noteId(MmapRecord mmap, String listedAs) {
        BuildId own = mmap.buildId();
        if (own != null) {
            mappedIds.putIfAbsent(List.of(own, listedAs), new BuildIdEntry(own, listedAs, mmap.mode()));
        }
    }

    /** Where perf found a vmlinux while recording, it lists the kernel under that file's name. */
    private @Nullable BuildId renamedKernelId() {
        for (BuildIdEntry entry : data.header().buildIds()) {
            if (entry.mode() == Misc.KERNEL && entry.path().contains("vmlinux")) {
                return entry.id();
            }
        }
        return null;
    }

    private static String whyUnmapped(int mode) {
        return switch (mode) {
            case Misc.KERNEL ->
                "the recording has no mapping for these kernel addresses. Record as root, or give --kallsyms FILE";
            case Misc.HYPERVISOR -> "they are in the hypervisor, which a recording does not describe";
            case Misc.GUEST_KERNEL, Misc.GUEST_USER ->
                "they are in a guest, whose mappings the host cannot see. Record inside the guest";
            default ->
                "no recorded mapping covers these addresses. A walk by frame pointers through code that has none gives such"
                        + " false frames, which record --call-graph auto avoids; so do lost records";
        };
    }
}
