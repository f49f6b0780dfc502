package dev.pugmark.machine.state;

import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.machine.image.GeneratedCode;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Images;
import dev.pugmark.recording.records.MmapRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The memory of one process, which its threads share. */
final class ProcessState {
    private final int pid;
    private final Images images;
    private final Mappings mappings = new Mappings();
    private @Nullable GeneratedCode generated;
    private final List<MmapRecord> storedCode;
    private int program;

    /** The first code that exec maps, which is the program's own. Unlike a library's, it is not unloaded, so no other code gets its addresses. */
    private @Nullable Mapping programText;

    private boolean hasFormerProgram;

    ProcessState(int pid, Images images) {
        this.pid = pid;
        this.images = images;
        storedCode = images.storedPerfMap(pid);
        mapStoredCode(0, Long.MAX_VALUE);
    }

    AddressSpace space() {
        return mappings.snapshot();
    }

    void inherit(ProcessState parent) {
        mappings.copyFrom(parent.mappings);
        program = parent.program;
        programText = parent.programText;
        hasFormerProgram = parent.hasFormerProgram;
        mapStoredCode(0, Long.MAX_VALUE);
    }

    /** The old mappings stay until {@link #ranInUserMode}: inside execve, a stack still starts in the old program. */
    void exec() {
        ranInUserMode();
        program++;
        programText = null;
        hasFormerProgram = true;
        mapStoredCode(0, Long.MAX_VALUE);
        generated = null;
    }

    void ranInUserMode() {
        if (hasFormerProgram) {
            hasFormerProgram = false;
            mappings.removeIf(mapping -> mapping.program() != program);
        }
    }

    void map(MmapRecord mmap, long end) {
        if (GeneratedCode.isJitDump(mmap.path())) {
            GeneratedCode before = generated(mmap);
            GeneratedCode after = before.withDump(mmap.path());
            generated = after;
            mappings.replaceAll(old -> old.generated() == before ? anonymous(old.start(), old.end(), after) : old);
        }
        if (mmap.isExecutable() && (GeneratedCode.isAnonymous(mmap.path()) || isGeneratedInFile(mmap))) {
            mappings.add(anonymous(mmap.start(), end, generated(mmap)));
            keepMovedText(mmap.start(), end);
        } else {
            Mapping mapping = new Mapping(
                    mmap.start(), end, offsetOf(mmap), images.file(mmap), mmap.isExecutable(), null, program);
            mappings.add(mapping);
            if (program > 0 && mapping.executable() && programText == null) {
                programText = mapping;
            }
        }
        if (!storedCode.isEmpty() && GeneratedCode.isAnonymous(mmap.path())) {
            mapStoredCode(mmap.start(), end);
        }
    }

    /** A binary that is merely lost stays one, so that its absence is reported and its frames are not guessed at. */
    private boolean isGeneratedInFile(MmapRecord mmap) {
        if (!mmap.mayBeGenerated()
                || GeneratedCode.isJitDump(mmap.path())
                || images.data().header().features().isOfSimpleperf()) {
            return false;
        }
        Image file = images.file(mmap);
        return file.buildId() == null
                && ((mmap.isDeleted() && mmap.isShared()) || generated(mmap).isDescribed())
                && file.names().code() == null;
    }

    /** A program that wants huge pages copies its code to anonymous memory at the same address. */
    private void keepMovedText(long from, long to) {
        Mapping text = programText;
        if (text != null && text.start() < to && text.end() > from) {
            mappings.add(text.narrowed(Math.max(from, text.start()), Math.min(to, text.end())));
            images.data()
                    .findings()
                    .add(FindingKind.CODE_UNSURE
                            .that(
                                    text.image().path(),
                                    " put anonymous memory in place of its code, as is done for huge pages")
                            .consequence("; that is taken to hold the same code"));
        }
    }

    private void mapStoredCode(long from, long to) {
        for (MmapRecord code : storedCode) {
            long end = code.start() + code.length();
            if (code.start() < to && end > from) {
                mappings.add(new Mapping(code.start(), end, code.start(), images.file(code), true, null, program));
            }
        }
    }

    private Mapping anonymous(long start, long end, GeneratedCode code) {
        return new Mapping(start, end, start, code.image(), true, code, program);
    }

    private GeneratedCode generated(MmapRecord first) {
        if (generated == null) {
            generated = images.generatedCode(pid, first.time());
        }
        return generated;
    }

    /** Older kernels give the vDSO's address where its offset should be. */
    private static long offsetOf(MmapRecord mmap) {
        return mmap.path().equals("[vdso]") ? 0 : mmap.fileOffset();
    }
}
