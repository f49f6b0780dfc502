package dev.pugmark.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;

/** Decodes a tiny Intel PT trace, so that the AOT cache holds the classes of {@code flow}. */
final class FlowTraining {
    /** At 0x1000: call 0x1009; je 0x1000; jmp *%rax; then at 0x1009: nop; ret. */
    private static final String CODE = "e804000000" + "74f9" + "ffe0" + "90c3";
    /** A PSB+ with a TSC, and a TIP.PGE to the code. */
    private static final String START = "0282".repeat(8) + "1901000000000000" + "9901" + "0223" + "310010";
    /** Three rounds of the loop, then out of it and back by the indirect jump. */
    private static final String ROUND = "fe" + "0c" + "2d0010";

    private FlowTraining() {}

    static void run(Console silent) throws IOException {
        Path code = Files.createTempFile("pugmark", ".code");
        Path trace = Files.createTempFile("pugmark", ".pt");
        try {
            Files.write(code, HexFormat.of().parseHex(CODE));
            Files.write(trace, HexFormat.of().parseHex(START + ROUND.repeat(100)));
            for (String format : List.of("count", "ip", "calls", "text")) {
                Main.run(
                        List.of("flow", "--pt", trace.toString(), "--image", code + "@1000", "--format", format),
                        silent);
            }
        } finally {
            Files.delete(code);
            Files.delete(trace);
        }
    }
}
