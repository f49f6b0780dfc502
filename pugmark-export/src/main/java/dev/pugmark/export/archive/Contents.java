package dev.pugmark.export.archive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.annotate.FunctionCode;
import dev.pugmark.analysis.annotate.SourceFiles;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.machine.image.ArchivedFlags;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Images;
import dev.pugmark.machine.image.Kernel;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.image.Provenance;
import dev.pugmark.machine.image.Stores;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.Summary;
import dev.pugmark.recording.archive.Item;
import dev.pugmark.recording.archive.Role;
import dev.pugmark.recording.perfdata.Bare;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.stack.frame.Frame;
import dev.pugmark.trace.coresight.Snapshot;
import dev.pugmark.trace.flow.GivenImage;
import it.unimi.dsi.fastutil.objects.Object2LongOpenHashMap;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** All that an archive of a recording is to hold. */
public final class Contents {
    /** Of this many functions every source file is taken, as annotate shows them; of the others, those of the samples. */
    private static final int WHOLE_FUNCTIONS = 200;

    private final Input input;
    private final AnalysisOptions options;
    private final boolean takesLocalFiles;
    private final Map<String, Item> items = new LinkedHashMap<>();
    private final SortedSet<String> withheld = new TreeSet<>();
    private final Findings findings = new Findings();
    private @Nullable Summary summary;

    private Contents(Input input, AnalysisOptions options, boolean takesLocalFiles) {
        this.input = input;
        this.options = options;
        this.takesLocalFiles = takesLocalFiles;
    }

    /**
     * Reads the recording once, to see what it needs.
     *
     * @param trusted whether the user allows files of this machine even if the recording is someone else's
     */
    public static Contents of(OpenRecording recording, SourceFiles sources, boolean trusted) {
        PerfData data = recording.data();
        AnalysisOptions options = recording.options();
        List<Visitor> visitors = new ArrayList<>();
        Summary summary = recording
                .pass()
                .run(
                        () -> {
                            visitors.add(new Visitor());
                            return visitors.getLast();
                        },
                        _ -> {});
        Object2LongOpenHashMap<Location> places = new Object2LongOpenHashMap<>();
        visitors.forEach(visitor -> visitor.places.forEach(places::addTo));
        Contents contents = new Contents(data.input(), options, trusted || Provenance.isOwn(data));
        contents.summary = summary;
        contents.addGiven();
        List<Item> sourceItems = sourcesOf(places, sources);
        if (!places.isEmpty()) {
            Images images = recording.images();
            Kernel kernel = images.hostKernel();
            if (kernel != null
                    && places.keySet().stream().anyMatch(place -> place.image().kind() == Image.Kind.KERNEL)) {
                // Samples do not need the kernel's code, but annotate will.
                ElfFile _ = kernel.liveText();
            }
            images.stores().used().forEach(contents::addFound);
        }
        sourceItems.forEach(contents::add);
        sources.findings().forEach(contents.findings::add);
        return contents;
    }

    public List<Item> items() {
        return List.copyOf(items.values());
    }

    /** What is left out, or will be missing from a report. */
    public List<Finding> findings() {
        List<Finding> lines = new ArrayList<>(requireNonNull(summary).findings());
        lines.addAll(findings.list());
        if (!withheld.isEmpty()) {
            lines.add(FindingKind.LEFT_OUT
                    .about(
                            "the archive",
                            "left out " + Numbers.count(withheld.size(), "file")
                                    + " of this machine, named only by a recording or a link that may be someone else's")
                    .detail(": " + String.join(", ", withheld))
                    .remedy(". --local-files lets them in")
                    .times(withheld.size()));
        }
        return lines;
    }

    private void addGiven() {
        if (input.bare() instanceof Bare.ArmSnapshot snapshot) {
            for (Path file : Snapshot.read(snapshot.folder()).filesBesideIndex()) {
                add(new Item(Role.SNAPSHOT, file.getFileName().toString(), MappedFile.open(file)));
            }
        } else if (input.bare() instanceof Bare.PtPackets cpu) {
            add(new Item(Role.SETTING, "pt-cpu", cpu.family() + "/" + cpu.model(), MappedFile.of(Bytes.EMPTY)));
        }
        for (MappedFile file : input.files()) {
            // In a folder from someone else, a part of the recording could be a link to anything.
            Path folder = input.path();
            if (folder != null
                    && Files.isDirectory(folder)
                    && !takesLocalFiles
                    && !Provenance.isInside(file.name(), folder)) {
                throw new PugmarkException(
                        file.name() + " is a link that leaves " + folder + "; --local-files lets it in");
            }
            add(new Item(Role.RECORDING, Integer.toString(items.size()), file));
        }
        ArchivedFlags.itemsOf(ArchivedFlags.fillIn(options.symbols(), input.archive()), input.path(), findings)
                .forEach(this::add);
        for (GivenImage image : GivenImage.withArchived(options.givenCode(), input.archive())) {
            add(new Item(
                    Role.IMAGE,
                    items.size() + " " + image.placement(),
                    image.nameIn(input.archive()),
                    MappedFile.open(image.file())));
        }
    }

    private void addFound(Item item) {
        if (Provenance.mayPassOn(item, input, options.symbols(), takesLocalFiles)) {
            add(item);
        } else if (!items.containsKey(item.role() + item.key())) {
            withheld.add(item.origin());
        }
    }

    private void add(Item item) {
        items.putIfAbsent(item.role() + item.key(), item);
    }

    private static List<Item> sourcesOf(Object2LongOpenHashMap<Location> places, SourceFiles sources) {
        Map<String, Item> found = new TreeMap<>();
        Map<String, MappedFile> texts = new HashMap<>();
        BiConsumer<Image, @Nullable SourcePosition> take = (image, frame) -> {
            String name = frame == null ? null : frame.file();
            SourceFiles.Source source = name == null ? null : sources.find(image, name);
            if (source != null) {
                MappedFile text = texts.computeIfAbsent(
                        source.origin(),
                        origin -> MappedFile.of(
                                Bytes.copyOf(source.text().getBytes(UTF_8), ByteOrder.LITTLE_ENDIAN, origin)));
                found.computeIfAbsent(Stores.sourceKey(image, source.name()), key -> new Item(Role.SOURCE, key, text));
            }
        };
        Map<FunctionCode, Long> functions = new HashMap<>();
        for (Location place : sources.isOff() ? Set.<Location>of() : places.keySet()) {
            Frame.at(place, true).forEach(frame -> take.accept(place.image(), frame.source()));
            // A runtime's method has only the file that was just taken, but millions of made-up addresses.
            boolean hasMore = places.getLong(place) > 0 && place.source(0) != null && place.execution() == null;
            FunctionCode function = hasMore ? FunctionCode.around(place) : null;
            if (function != null) {
                functions.merge(function, places.getLong(place), Long::sum);
            }
        }
        functions.keySet().stream()
                .sorted(Comparator.comparingLong((FunctionCode function) -> -functions.getOrDefault(function, 0L))
                        .thenComparing(FunctionCode::name))
                .limit(WHOLE_FUNCTIONS)
                .forEach(function -> sourcesOf(function, take));
        return List.copyOf(found.values());
    }

    private static void sourcesOf(FunctionCode function, BiConsumer<Image, @Nullable SourcePosition> take) {
        long start = function.first().address();
        try {
            for (long at = 0; at < function.size(); at++) {
                List<SourcePosition> frames = function.image().names().sourceAt(start + at);
                take.accept(function.image(), frames.isEmpty() ? null : frames.getFirst());
            }
        } catch (DamagedInputException e) {
            // Whoever asks for those lines is told.
        }
    }
}
