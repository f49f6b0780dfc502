package dev.pugmark.e2e.kernel;

import static dev.pugmark.e2e.kernel.Kernels.corpus;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.PtPackets;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PacketDumpTest {
    @TempDir
    Path folder;

    private static List<String> packets(Path file) {
        return Pugmark.run("flow", "--pt", file, "--format", "packets").succeeded().lines().stream()
                .filter(line -> !line.endsWith("\tpad"))
                .toList();
    }

    @Test
    void perfsDumpReadsAsThePacketsHoweverItWasSaved() throws IOException {
        List<String> expected = packets(corpus("getpid/trace.pt"));
        String dump = Files.readString(corpus("getpid/pt.log"));
        for (byte[] saved : List.of(
                dump.getBytes(UTF_8),
                ("\ufeffHi all,\n\n" + dump).replace("\n", "\r\n").getBytes(UTF_8),
                ("\ufeff" + dump).getBytes(StandardCharsets.UTF_16LE),
                dump.replace("\n", "\n> ").getBytes(UTF_8))) {
            assertThat(packets(Files.write(folder.resolve("dump"), saved))).isEqualTo(expected);
        }
        List<String> cut =
                packets(Files.writeString(folder.resolve("cut"), dump.substring(0, dump.lastIndexOf("FUP 0x") - 46)));
        assertThat(cut).hasSizeGreaterThan(10).isEqualTo(expected.subList(0, cut.size()));
    }

    @Test
    void aListOfPacketsReadsBack() throws IOException {
        Path raw = corpus("mixed/trace.pt");
        Path listed = Files.writeString(
                folder.resolve("listed"),
                Pugmark.run("flow", "--pt", raw, "--format", "packets").out());
        Predicate<String> bearsOnFlow = line -> !line.contains("\tpip") && !line.contains("\tcbr");
        assertThat(packets(listed).stream()
                        .filter(bearsOnFlow)
                        .toList()
                        .equals(packets(raw).stream().filter(bearsOnFlow).toList()))
                .isTrue();
    }

    @Test
    void readsPtdumpsWords() throws IOException {
        Path dump = Files.writeString(folder.resolve("dump"), """
                0000000000000000  psb
                0000000000000010  mode.exec  cs.l
                0000000000000012  psbend
                0000000000000014  tip.pge    3: ffffffff81000010
                000000000000001b  tnt.8      !.!
                000000000000001c  tip        1: ????????????0020
                000000000000001f  tip.pgd    0: ????????????????
                """);
        byte[] bytes = new PtPackets()
                .sync(0)
                .address(PtPackets.TIP_PGE, 3, 0xffffffff81000010L)
                .tnt("TNT")
                .address(PtPackets.TIP, 1, 0x20)
                .disable(0)
                .toBytes();
        assertThat(packets(dump)).isEqualTo(packets(Files.write(folder.resolve("raw"), bytes)));
    }

    @Test
    void countsBuffersAfterALongOne() throws IOException {
        String buffer = "0 psb\n10 psbend\n1000 ovf\n2000 ovf\n";
        Path dump = Files.writeString(folder.resolve("dump"), buffer.repeat(3));
        assertThat(Pugmark.run("flow", "--pt", dump, "--format", "packets").err())
                .contains("holds 3 buffers");
    }

    @Test
    void otherTextIsRefused() throws IOException {
        assertThat(Pugmark.run(
                                "flow",
                                "--pt",
                                Files.writeString(folder.resolve("notes"), "no packets here\n"),
                                "--format",
                                "packets")
                        .err())
                .contains("is text, but has no line of Intel PT packets");
    }

    @Test
    void userCodeGetsTheUsualCauses() throws IOException {
        Path code = Files.write(folder.resolve("code"), HexFormat.of().parseHex("90ffe0"));
        Path trace = Files.write(
                folder.resolve("trace"),
                new PtPackets().sync(0x1000).tnt("T").disable(0).toBytes());
        assertThat(Pugmark.run("explain", "--pt", trace, "--image", code + "@1000")
                        .succeeded()
                        .out())
                .contains("code+0x1", "Wrong build", "Wrong address", "JIT");
    }
}
