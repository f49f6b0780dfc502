package dev.pugmark.linux.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.luben.zstd.Zstd;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.binary.symbols.Kallsyms;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.machine.image.LiveText;
import dev.pugmark.recording.perfdata.KeptFile;
import dev.pugmark.recording.records.AttrField;
import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps in the recording what decoding a trace of the kernel needs: its live code, its symbols, and how it was booted. The copy is
 * made at the end, so that it costs the workload nothing. TEXT_POKE records lead back from it to any earlier moment.
 */
final class KernelCopy implements RecorderExtension {
    private static final int QUICKEST = 1;

    /** The plan asks for TEXT_POKE records just when the code is needed. */
    static boolean isWanted(List<EventGroup> groups) {
        return groups.stream()
                .flatMap(group -> group.members().stream())
                .anyMatch(event -> event.attr().is(AttrField.TEXT_POKE));
    }

    @Override
    public void finishing(Map<String, byte[]> files, @Nullable Path output, Consumer<String> remarks) {
        if (output == null) {
            remarks.accept("a stream has no place for the kernel's live code; record into a file to keep it");
            return;
        }
        files.put(KeptFile.BOOT_OPTIONS, KernelFiles.text(KeptFile.BOOT_OPTIONS).getBytes(UTF_8));
        files.put(KeptFile.CPU_INFO, KernelFiles.firstCpuInfo().getBytes(UTF_8));
        StringBuilder mitigations = new StringBuilder();
        for (String name : KernelFiles.names(Path.of(KeptFile.MITIGATIONS))) {
            mitigations
                    .append(name)
                    .append(": ")
                    .append(KernelFiles.text(KeptFile.MITIGATIONS + "/" + name))
                    .append('\n');
        }
        files.put(KeptFile.MITIGATIONS, mitigations.toString().getBytes(UTF_8));
        try {
            byte[] text = Files.readAllBytes(Path.of(KeptFile.KALLSYMS));
            Kallsyms symbols = new Kallsyms(Bytes.copyOf(text, ByteOrder.nativeOrder(), KeptFile.KALLSYMS));
            if (!symbols.table().isEmpty()) {
                files.put(KeptFile.KALLSYMS, Zstd.compress(text, QUICKEST));
            }
            files.put(KeptFile.KCORE, Zstd.compress(LiveText.copy(Path.of(KeptFile.KCORE), symbols), QUICKEST));
        } catch (IOException e) {
            remarks.accept(
                    "the kernel's live code is not saved, as " + KeptFile.KCORE + " cannot be read: "
                            + Failures.reason(e)
                            + ". It needs root, and a kernel that has it and is not locked down. To decode x86-64 kernel code without it, give --vmlinux FILE");
        }
    }
}
