package dev.pugmark.e2e.flow;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.PtRecordings;
import dev.pugmark.testkit.Run;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real traces that are damaged or cut, or whose code is overlaid. */
class AlteredInputsTest {
    private final Path corpus = Prerequisites.corpus("intel-pt/static-cxx");

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"trace.pt", "perf.data"})
    void aDamagedFirstPsbIsAGap(String name) throws IOException {
        byte[] bytes = Files.readAllBytes(corpus.resolve(name));
        bytes[new String(bytes, ISO_8859_1).indexOf("\2\202".repeat(8)) + 7] = 0;
        Path file = Files.write(folder.resolve(name), bytes);
        for (String format : List.of("count", "packets")) {
            Run run = flow(file, "--format", format);
            assertThat(run.status()).isEqualTo(1);
            assertThat(run.err()).contains("17296 bytes before the first PSB were skipped", "1 gap (damaged trace)");
        }
    }

    @Test
    void aSnapshotMayStartAnywhere() {
        byte[] packets = HexFormat.of().parseHex("06".repeat(40) + "0282".repeat(8) + "0223");
        for (boolean isSnapshot : new boolean[] {true, false}) {
            byte[] recording =
                    new PtRecordings(false, isSnapshot).buffer(7, 0, packets).toBytes();
            assertThat(piped(recording).err().contains("before the first PSB were skipped"))
                    .isEqualTo(!isSnapshot);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"trace.pt", "perf.data"})
    void aLaterImageWinsInsideOtherCode(String name) throws IOException {
        Path trace = corpus.resolve(name);
        Run broken = flow(trace, "--format", "count", "--image", image("cc".repeat(16), "404c25"));
        assertThat(broken.status()).isEqualTo(1);
        assertThat(broken.err()).contains("0x404c25");

        // These are the bytes that are there, from the middle of one instruction to the end of the next.
        Run same = flow(trace, "--format", "ip", "--image", image("1efa55", "404c27"));
        CorpusTest.assertSame(
                same.succeeded().out(), flow(trace, "--format", "ip").out());

        // An instruction that starts in an image has to end in it.
        assertThat(flow(trace, "--format", "count", "--image", image("48", "404c2a"))
                        .err())
                .contains("0x404c2a", "no whole instruction");

        // The operand of the lea at 404c2d.
        assertThat(flow(trace, "--image", image("44332211", "404c30")).out()).contains("0x11223344");
    }

    @Test
    void aCutRecordingIsAGap() throws IOException {
        byte[] cut = Arrays.copyOf(Files.readAllBytes(corpus.resolve("perf.data")), 15_000);
        byte[] pipe = Files.readAllBytes(Prerequisites.corpus("intel-pt/kernel-user-pipe/perf.data"));
        for (Run run : List.of(
                flow(Files.write(folder.resolve("cut.data"), cut), "--format", "count"),
                piped(Arrays.copyOf(pipe, 150_001)))) {
            assertThat(run.status()).isEqualTo(1);
            assertThat(run.err())
                    .contains("damaged trace: the recording ends early")
                    .doesNotContain("snapshot");
        }
    }

    @Test
    void onlyAnEmptySnapshotGetsAdviceOnSnapshots() {
        assertThat(piped(new PtRecordings(false, true).toBytes()).err()).contains("a snapshot has to be asked for");
        assertThat(piped(new PtRecordings(false, false).toBytes()).err())
                .contains("holds no trace bytes")
                .doesNotContain("snapshot");
    }

    @Test
    void theStartOfAHalfWrittenBufferIsDecoded() throws IOException {
        byte[] whole = Files.readAllBytes(corpus.resolve("perf.data"));
        int firstPsb = new String(whole, ISO_8859_1).indexOf("\2\202".repeat(8));
        Run cut =
                flow(Files.write(folder.resolve("cut.data"), Arrays.copyOf(whole, firstPsb + 9000)), "--format", "ip");
        assertThat(cut.err()).contains("the last buffer of trace has only 9000 of its", "the recording ends early");
        assertThat(cut.out().lines().count()).isGreaterThan(1000);
        assertThat(flow(corpus.resolve("perf.data"), "--format", "ip").out().startsWith(cut.out()))
                .isTrue();
    }

    @Test
    void settingsThatLeaveOutTheFlowAreNamed() {
        byte[] plain = new PtRecordings(false, false).toBytes();
        assertThat(piped(plain).err()).doesNotContain("branch=0", "notnt", "--aux-sample");
        // The attr starts at 24: these are bits 13 and 55 of its config, and AUX in its sample type.
        assertThat(piped(flipped(plain, 32 * 8 + 13)).err()).contains("recorded with branch=0");
        assertThat(piped(flipped(plain, 32 * 8 + 55)).err()).contains("recorded with notnt");
        assertThat(piped(flipped(plain, 48 * 8 + 20)).err()).contains("has its trace inside samples");
    }

    private static byte[] flipped(byte[] bytes, int bit) {
        byte[] copy = bytes.clone();
        copy[bit / 8] ^= (byte) (1 << bit % 8);
        return copy;
    }

    private String image(String hex, String address) throws IOException {
        return Files.write(folder.resolve(address), HexFormat.of().parseHex(hex)) + "@" + address;
    }

    private static Run piped(byte[] recording) {
        return Pugmark.withInput(
                new ByteArrayInputStream(recording), "flow", "-i", "-", "--format", "count", "--strict");
    }

    private Run flow(Path trace, Object... flags) {
        List<Object> input = trace.toString().endsWith(".pt")
                ? List.of("--pt", trace, "--image", corpus.resolve("images/hello"))
                : List.of("-i", trace, "--symfs", corpus.resolve("images"));
        return Pugmark.run(Stream.of(List.of("flow", "--strict"), input, List.of(flags))
                .flatMap(List::stream)
                .toArray());
    }
}
