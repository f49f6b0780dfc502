package dev.pugmark.export.page;

import static java.util.Objects.requireNonNull;

import dev.pugmark.analysis.annotate.BranchColumns;
import dev.pugmark.analysis.annotate.Disassembly;
import dev.pugmark.analysis.annotate.FunctionCode;
import dev.pugmark.analysis.annotate.JumpArrows;
import dev.pugmark.analysis.annotate.Listing;
import dev.pugmark.analysis.annotate.SourceFiles;
import dev.pugmark.analysis.branches.EventBranches;
import dev.pugmark.analysis.disassembly.Instruction;
import dev.pugmark.analysis.profile.CallTree;
import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Json;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.Printable;
import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.export.stacks.Numbering;
import dev.pugmark.export.stacks.Request;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.image.Provenance;
import dev.pugmark.machine.image.SymbolOptions;
import dev.pugmark.pass.SampleTally;
import dev.pugmark.pass.Summary;
import dev.pugmark.pass.Timing;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.stack.frame.Frame;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The source line and the instruction of each site, with the text of the hottest functions. Only the lines around
 * their code are embedded, not whole files.
 */
final class HotCode {
    private static final int MAX_FUNCTIONS = 200;
    private static final int MAX_INSTRUCTIONS = 40_000;
    private static final int MAX_SOURCE_CHARACTERS = 2_000_000;
    private static final int LONGEST_LINE = 400;
    private static final int CONTEXT_LINES = 4;
    /** A function with less than this share of every event, by itself and with its callees, gets no text. */
    private static final double LEAST_SELF = 0.001;

    private static final double LEAST_TOTAL = 0.02;

    private static final String WITHHELD =
            "it lies on this machine, named only by a recording that may be someone else's. --symfs DIR lets in what is under DIR";

    /** The sites in one real function. */
    private static final class Body {
        final Location first;
        final IntArrayList sites = new IntArrayList(2);
        double self;
        double total;

        Body(Location first) {
            this.first = first;
        }
    }

    /** Where a function lies. Only the hottest have {@code more}, so that a great many take little room. */
    private record Place(int function, long address, Map<String, @Nullable Object> more) {
        Object toData() {
            Map<String, @Nullable Object> json =
                    Json.object("function", function, "address", Long.toHexString(address));
            json.putAll(more);
            return json;
        }
    }

    /** A profile whose names are the page's sites from {@code firstSite} on. */
    record Part(NamedProfile<Frame> named, Summary summary, int firstSite) {}

    /** By site; null for that of a thread. */
    private final List<@Nullable Frame> frames = new ArrayList<>();

    private final Stacks stacks;
    private final SourceFiles sources;
    private final Disassembly disassembly;
    private final SymbolOptions given;
    private final Function<Image, BranchColumns> branchColumns;
    private final Map<Image, BranchColumns> columnsOfImage = new HashMap<>();
    private final Map<Image, Boolean> mayList = new HashMap<>();
    private final Set<String> listedBinaries = new TreeSet<>();
    private final Set<String> withheldBinaries = new TreeSet<>();
    private final Numbering<String> files = new Numbering<>();
    private final Map<Integer, SortedMap<Integer, String>> lines = new TreeMap<>();
    private final Set<String> embedded = new TreeSet<>();
    private final List<Place> listings = new ArrayList<>();
    private final int[] listingOfSite;
    /** In a listing with text, the number of the instruction; in one without, the offset from its address. */
    private final long[] placeOfSite;

    private int listed;
    private int instructions;
    private int sourceCharacters;

    /** {@code event} is the one whose branches are shown, if it has any. */
    HotCode(List<Part> parts, Stacks stacks, Request request, @Nullable Event event) {
        EventBranches branches = new EventBranches(request.recording());
        branchColumns = image -> event == null
                ? BranchColumns.NONE
                : new BranchColumns(branches.of(event, image, null), branches.isExact(event));
        Map<Object, Body> bodies = new LinkedHashMap<>();
        for (Part part : parts) {
            frames.addAll(Collections.nCopies(part.firstSite - frames.size(), null));
            frames.addAll(part.named.names());
            addBodies(part, bodies);
        }
        this.stacks = stacks;
        sources = request.sources();
        disassembly = new Disassembly(null, request.options().givenCode());
        given = request.options().symbols();
        listingOfSite = new int[frames.size()];
        placeOfSite = new long[frames.size()];
        List<Body> hottestFirst = new ArrayList<>(bodies.values());
        hottestFirst.sort((one, other) -> Double.compare(heatOf(other), heatOf(one)));
        hottestFirst.forEach(this::add);
    }

    /** Sites after the profile's own, which are those of threads, have no code. */
    Object toData() {
        PackedNumbers columns = stacks.columns;
        int count = frames.size();
        Object file = columns.add(count, site -> fileOf(sourceOf(site)));
        Object line = columns.add(count, site -> lineOf(sourceOf(site)));
        return Json.object(
                "file", file,
                "line", line,
                "listing",
                        columns.add(count, site -> frames.get(site) instanceof Frame.Code ? listingOfSite[site] : -1),
                "place", columns.add(count, site -> placeOfSite[site]),
                "files", files.values().stream().map(Printable::of).toList(),
                "sources", lines,
                "listings",
                        Json.array(listings.size(), index -> listings.get(index).toData()));
    }

    /** What of the user's files is in the page. */
    List<String> embedded() {
        List<String> parts = new ArrayList<>();
        if (listed > 0) {
            parts.add("the disassembly of " + Numbers.count(listed, "function") + " from "
                    + Printable.of(String.join(", ", listedBinaries)));
        }
        if (!embedded.isEmpty()) {
            parts.add("source lines from " + Printable.of(String.join(", ", embedded)));
        }
        return parts;
    }

    boolean hasSource() {
        return !embedded.isEmpty();
    }

    List<Finding> findings() {
        List<Finding> findings = new ArrayList<>(sources.findings());
        findings.addAll(disassembly.findings());
        if (!withheldBinaries.isEmpty()) {
            findings.add(FindingKind.LEFT_OUT.about(
                    String.join(", ", withheldBinaries),
                    "the code of " + String.join(", ", withheldBinaries) + " is left out: " + WITHHELD));
        }
        return findings;
    }

    /** Shares of different events are added, so that each event's hot code is there. */
    private static void addBodies(Part part, Map<Object, Body> bodies) {
        NamedProfile<Frame> named = part.named;
        SampleTally quality = part.summary.quality();
        CallTree tree = named.tree();
        @Nullable Body[] bodyOfSite = new Body[named.names().size()];
        for (int site = 0; site < bodyOfSite.length; site++) {
            if (named.names().get(site) instanceof Frame.Code at) {
                Location location = at.location();
                Object key = location.symbol() != null ? location.symbol() : FunctionLabel.of(location);
                Body body = bodies.computeIfAbsent(key, _ -> new Body(location));
                body.sites.add(part.firstSite + site);
                bodyOfSite[site] = body;
            }
        }
        double[] total = new double[tree.size()];
        for (int entry = 0; entry < named.counts().size(); entry++) {
            Event event = named.contextOf(entry).event();
            int leaf = named.counts().node(entry);
            double share = Timing.isMade(event)
                    ? (double) named.counts().period(entry) / Math.max(1, quality.period(event))
                    : (double) named.counts().samples(entry) / Math.max(1, quality.samples(event));
            total[leaf] += share;
            Body body = bodyOfSite[tree.label(leaf)];
            if (body != null) {
                body.self += share;
            }
        }
        for (int node = tree.size() - 1; node > CallTree.ROOT; node--) {
            total[tree.parent(node)] += total[node];
            Body body = bodyOfSite[tree.label(node)];
            if (body != null) {
                body.total += named.nameOf(node) instanceof Frame.Code at && !at.isInlined() ? total[node] : 0;
            }
        }
    }

    private static double heatOf(Body body) {
        return Math.max(body.self / LEAST_SELF, Math.min(body.total, 1) / LEAST_TOTAL);
    }

    private void add(Body body) {
        boolean isHot = heatOf(body) >= 1 && listings.size() < MAX_FUNCTIONS;
        Image image = body.first.image();
        boolean isWithheld = isHot && !mayList.computeIfAbsent(image, _ -> Provenance.mayPassOnCode(image, given));
        if (isWithheld) {
            withheldBinaries.add(image.path());
        }
        FunctionCode extent =
                isHot && !isWithheld && instructions < MAX_INSTRUCTIONS ? FunctionCode.around(body.first) : null;
        Listing listing = extent == null ? null : disassembly.of(extent);
        boolean hasText = listing != null && covers(listing, body);
        long base = addressOf(body.first);
        for (int site : body.sites) {
            Location location = locationOf(site);
            listingOfSite[site] = listings.size();
            placeOfSite[site] = listing != null && hasText ? listing.indexOf(location) : addressOf(location) - base;
            if (isHot) {
                embedAround(location.image(), sourceOf(site));
            }
        }
        int function = stacks.numberOf(FunctionLabel.of(body.first));
        if (listing != null && hasText) {
            listings.add(withText(function, listing));
            listedBinaries.add(image.shortName());
        } else {
            // A kernel's address would tell where it was loaded.
            listings.add(new Place(
                    function,
                    image.kind() == Image.Kind.KERNEL ? body.first.offsetInSymbol() : base,
                    isHot ? Json.object("why", isWithheld ? WITHHELD : Printable.of(whyNoText(listing))) : Map.of()));
        }
    }

    private String whyNoText(@Nullable Listing listing) {
        if (listing == null && instructions < MAX_INSTRUCTIONS) {
            return "neither a symbol nor an unwind table says where this code begins";
        }
        return listing == null || listing.whyEmpty().isEmpty()
                ? "it is too large for the page; pugmark annotate shows it"
                : listing.whyEmpty();
    }

    private boolean covers(Listing listing, Body body) {
        for (int site : body.sites) {
            if (listing.indexOf(locationOf(site)) < 0) {
                return false;
            }
        }
        return listing.instructions().size() <= MAX_INSTRUCTIONS / 4;
    }

    private Place withText(int function, Listing listing) {
        List<Instruction> all = listing.instructions();
        long base = all.getFirst().address();
        int[] targets = all.stream()
                .mapToInt(instruction -> instruction.isJump() ? listing.indexOf(instruction.target()) : -1)
                .toArray();
        JumpArrows arrows = new JumpArrows(targets);
        List<Object> rows = new ArrayList<>();
        for (Instruction instruction : all) {
            Location location = listing.locationOf(instruction);
            SourcePosition source = location.source(0);
            embedAround(location.image(), source);
            rows.add(List.of(
                    instruction.address() - base,
                    Printable.of(instruction.text()),
                    fileOf(source),
                    lineOf(source),
                    targets[rows.size()],
                    arrows.at(rows.size())));
        }
        Map<String, @Nullable Object> json = Json.object("instructions", rows);
        BranchColumns columns =
                columnsOfImage.computeIfAbsent(listing.function().image(), branchColumns);
        if (!columns.titles().isEmpty()) {
            json.put("titles", columns.titles());
            json.put(
                    "cells",
                    all.stream()
                            .map(instruction -> columns.cells(instruction, listing.locationOf(instruction)))
                            .toList());
        }
        instructions += all.size();
        listed++;
        return new Place(function, base, json);
    }

    private void embedAround(Image image, @Nullable SourcePosition position) {
        if (position == null || position.line() < 1 || sourceCharacters > MAX_SOURCE_CHARACTERS) {
            return;
        }
        SourceFiles.Source source = sources.find(image, requireNonNull(position.file()));
        if (source == null) {
            return;
        }
        long last = Math.min(source.lines().size(), (long) position.line() + CONTEXT_LINES);
        for (int number = Math.max(1, position.line() - CONTEXT_LINES); number <= last; number++) {
            SortedMap<Integer, String> known = lines.computeIfAbsent(fileOf(position), _ -> new TreeMap<>());
            if (!known.containsKey(number)) {
                String text = source.line(number).replace("\t", "    ");
                text = Printable.of(text.length() > LONGEST_LINE ? text.substring(0, LONGEST_LINE) + "..." : text);
                known.put(number, text);
                sourceCharacters += text.length();
                embedded.add(source.origin());
            }
        }
    }

    private Location locationOf(int site) {
        return ((Frame.Code) requireNonNull(frames.get(site))).location();
    }

    private @Nullable SourcePosition sourceOf(int site) {
        return frames.get(site) instanceof Frame.Code at ? at.source() : null;
    }

    private int fileOf(@Nullable SourcePosition source) {
        return source == null ? -1 : files.of(requireNonNull(source.file()));
    }

    private static int lineOf(@Nullable SourcePosition source) {
        return source == null ? 0 : source.line();
    }

    private static long addressOf(Location location) {
        return location.address() == -1 ? location.offset() : location.address();
    }
}
