package dev.pugmark.machine.image;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.CacheFolder;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.symbols.Kallsyms;
import dev.pugmark.machine.identity.KernelIdentity;
import dev.pugmark.machine.identity.ThisMachine;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.perfdata.Features;
import dev.pugmark.recording.perfdata.KeptFile;
import dev.pugmark.recording.perfdata.PerfData;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the kallsyms of the boot that was recorded. */
final class KallsymsSearch {
    final Search search = new Search();
    private final PerfData data;
    private final Places places;
    private final Kernel.Request request;
    private volatile boolean isRunning;
    private @Nullable MappedFile lastOpened;

    KallsymsSearch(PerfData data, Places places, Kernel.Request request) {
        this.data = data;
        this.places = places;
        this.request = request;
    }

    /** Whether {@link #find} found that the recorded boot is the running one. */
    boolean isRunning() {
        return isRunning;
    }

    @Nullable
    Kallsyms find() {
        if (request.kallsyms() != null) {
            Kallsyms given = read(request.kallsyms());
            if (given.table().isEmpty()) {
                throw new PugmarkException(
                        request.kallsyms()
                                + " has no line with an address, a type and a name. Copy /proc/kallsyms as root: for others its addresses are 0");
            }
            requireRecordedKernel(given);
            return given;
        }
        return request.isGuest() ? null : findSaved();
    }

    private void requireRecordedKernel(Kallsyms given) {
        MappedFile file = lastOpened;
        long[] known = request.isGuest() ? new long[0] : data.header().notes().kernelLandmarks();
        if (known.length == 0 && !request.isGuest() && request.id() != null) {
            Kallsyms saved = findSaved();
            known = saved == null ? known : KernelIdentity.landmarks(saved.table(), request.reference());
            lastOpened = file;
        }
        String recorder = data.header().features().text(Feature.VERSION);
        String objection = KernelIdentity.against(
                given.table(),
                request.reference(),
                request.referenceAddress(),
                request.end(),
                known,
                recorder != null && !recorder.startsWith("pugmark"));
        if (objection == null) {
            return;
        }
        String verdict = request.kallsyms() + " cannot be the recorded kernel's: " + objection;
        if (!request.hints().isForced()) {
            throw new PugmarkException(verdict + ". Give that kernel's, or add --force to use this one");
        }
        data.findings()
                .add(FindingKind.NAMES_UNSURE
                        .about(String.valueOf(request.kallsyms()), verdict)
                        .consequence(", so the kernel's names may be wrong"));
    }

    private @Nullable Kallsyms findSaved() {
        Bytes stored = data.header().kallsyms();
        if (stored != null) {
            return new Kallsyms(stored);
        }
        Bytes kept = data.header().keptFiles().get(KeptFile.KALLSYMS);
        if (kept != null) {
            return Kallsyms.throughCache(MappedFile.unpacking(kept));
        }
        for (String place : savedKallsyms()) {
            Path path = search.file(place);
            Kallsyms saved = path == null || !Files.isReadable(path) ? null : readSaved(path);
            if (saved != null
                    && (request.referenceAddress() == 0
                            ? place.startsWith(request.kcore() + "/")
                            : saved.table().addressOf(request.reference()).isPresent())) {
                return saved;
            }
        }
        return runningKallsyms();
    }

    private List<String> savedKallsyms() {
        List<String> saved = new ArrayList<>();
        if (request.kcore() != null && Files.isDirectory(request.kcore())) {
            saved.add(request.kcore() + "/kallsyms");
        }
        Path recording = data.input().path();
        if (recording != null && Files.isDirectory(recording)) {
            saved.add(recording + "/kcore_dir/kallsyms");
        }
        if (request.id() != null) {
            saved.addAll(places.cachedKallsyms(request.id(), request.referenceAddress()));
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
        // Not through the cache: it changes with every BPF program, and its versions would crowd out the kept binaries.
        lastOpened = MappedFile.open(path);
        Kallsyms live = new Kallsyms(lastOpened);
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
            data.findings()
                    .add(
                            FindingKind.NAMES_UNSURE
                                    .about("the kernel", "the recording does not name its kernel")
                                    .consequence(
                                            "; it is taken to be the running one, which starts and ends at the same addresses"));
        }
        isRunning = true;
        return live;
    }

    /** The file in which {@link #find} found them; null if they are in the recording. */
    @Nullable
    MappedFile file() {
        return lastOpened;
    }

    private @Nullable Kallsyms readSaved(Path path) {
        try {
            lastOpened = MappedFile.open(path);
            if (!CacheFolder.isDamaged(lastOpened)) {
                return Kallsyms.throughCache(lastOpened);
            }
            search.reject(path + " is damaged");
        } catch (PugmarkException e) {
            search.reject(e.getMessage());
        }
        return null;
    }

    private Kallsyms read(Path path) {
        MappedFile file = MappedFile.open(path);
        lastOpened = file;
        return Kallsyms.throughCache(file);
    }
}
