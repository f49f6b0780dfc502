package dev.pugmark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/** Decodes a tiny Arm debug snapshot, so that the AOT cache holds the classes of CoreSight. */
final class CoreSightTraining {
    /** At 0x1000: bl 0x100c; cbz x0, 0x1000; br x0; then at 0x100c: nop; ret. */
    private static final String CODE = "03000094" + "e0ffffb4" + "00001fd6" + "1f2003d5" + "c0035fd6";
    /** In frames of the id 0x10: an A-sync, a Trace Info, and the address with a context. */
    private static final String START = "2100000000000000000000008001000084000800000000000030707070707001";
    /** One frame: twice round the loop, then out of it and back by the indirect jump. */
    private static final String ROUND = "da9500ff9401da950070707070707007";

    private CoreSightTraining() {}

    static void run(Console silent) throws IOException {
        Path folder = Files.createTempDirectory("pugmark");
        Map<String, byte[]> files = Map.of(
                "code", HexFormat.of().parseHex(CODE),
                "trace", HexFormat.of().parseHex(START + ROUND.repeat(100)),
                "snapshot.ini", lines("[device_list] a=cpu.ini b=etm.ini [trace] metadata=trace.ini"),
                "trace.ini",
                        lines(
                                "[trace_buffers] buffers=b [b] name=ETB file=trace format=coresight [core_trace_sources] cpu=etm"),
                "cpu.ini", lines("[device] name=cpu class=core [dump] file=code address=0x1000"),
                "etm.ini",
                        lines(
                                "[device] name=etm class=trace_source type=ETM4 [regs] TRCTRACEIDR=0x10 TRCCONFIGR=1 TRCIDR0=0x28000ea1 TRCIDR2=0x488"));
        try {
            for (Map.Entry<String, byte[]> file : files.entrySet()) {
                Files.write(folder.resolve(file.getKey()), file.getValue());
            }
            for (String format : List.of("count", "ranges", "text")) {
                Main.run(List.of("flow", "--arm-snapshot", folder.toString(), "--format", format), silent);
            }
        } finally {
            for (String name : files.keySet()) {
                Files.deleteIfExists(folder.resolve(name));
            }
            Files.delete(folder);
        }
    }

    private static byte[] lines(String words) {
        return words.replace(' ', '\n').getBytes(UTF_8);
    }
}
