package dev.pugmark.e2e.flow.arm;

import dev.pugmark.testkit.EtmRecordings;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Has OpenCSD decode a raw stream, with one binary as all the memory there is. */
final class OpenCsd {
    private static final Pattern ELEMENT =
            Pattern.compile("ELEM_PE_CONTEXT|exec range=0x(\\p{XDigit}+):\\[0x(\\p{XDigit}+)]");

    private OpenCsd() {}

    /** An Arm debug snapshot. */
    static Path snapshot(Path folder, byte[] trace, int configuration, int maxSpeculation, Binary... code)
            throws IOException {
        Files.createDirectories(folder);
        Files.write(folder.resolve("trace.bin"), trace);
        Files.writeString(
                folder.resolve("snapshot.ini"),
                "[snapshot]\nversion=1.0\n[device_list]\ndevice0=cpu.ini\ndevice1=etm.ini\n[trace]\nmetadata=trace.ini\n");
        Files.writeString(
                folder.resolve("trace.ini"),
                "[trace_buffers]\nbuffers=b\n[b]\nname=ETB\nfile=trace.bin\nformat=source_data\n[source_buffers]\netm=ETB\n[core_trace_sources]\ncpu=etm\n");
        Files.writeString(
                folder.resolve("etm.ini"),
                "[device]\nname=etm\nclass=trace_source\ntype=ETM4\n[regs]\nTRCTRACEIDR=0x10\nTRCCONFIGR=0x%x\nTRCIDR0=0x%x\nTRCIDR1=0x%x\nTRCIDR2=0x%x\nTRCIDR8=0x%x\n"
                        .formatted(
                                configuration,
                                EtmRecordings.IDR0,
                                EtmRecordings.IDR1,
                                EtmRecordings.IDR2,
                                maxSpeculation));
        StringBuilder core = new StringBuilder("[device]\nname=cpu\nclass=core\ntype=Cortex-A53\n");
        for (int i = 0; i < code.length; i++) {
            Files.copy(
                    Path.of(code[i].file() + ".text"), folder.resolve("dump" + i), StandardCopyOption.REPLACE_EXISTING);
            core.append("[dump%d]\nfile=dump%d\naddress=0x%x\n".formatted(i, i, code[i].textStart()));
        }
        Files.writeString(folder.resolve("cpu.ini"), core);
        return folder;
    }

    /** For each context in the trace, the addresses of the instructions after it. */
    static List<List<Long>> decode(Path snapshot) {
        List<List<Long>> contexts = new ArrayList<>();
        Matcher element = ELEMENT.matcher(Run.in(
                        snapshot,
                        Prerequisites.tool("trc_pkt_lister"),
                        "-ss_dir",
                        snapshot,
                        "-decode_only",
                        "-logstdout")
                .succeeded()
                .out());
        while (element.find()) {
            if (element.group(1) == null) {
                contexts.add(new ArrayList<>());
                continue;
            }
            for (long at = Binary.hex(element.group(1)); at != Binary.hex(element.group(2)); at += 4) {
                contexts.getLast().add(at);
            }
        }
        return contexts;
    }
}
