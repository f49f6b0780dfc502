package dev.pugmark.binary.jit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.testkit.Prerequisites;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JitDumpTest {
    private static final List<String> RECORD_NAMES =
            List.of("CODE_LOAD", "CODE_MOVE", "DEBUG_INFO", "CODE_CLOSE", "UNWINDING_INFO");

    @ParameterizedTest
    @ValueSource(strings = {"dotnet.jitdump", "julia.jitdump", "php.jitdump"})
    void theCorpusGivesItsDigests(String name) throws IOException, NoSuchAlgorithmException {
        JitDump dump = new JitDump(MappedFile.open(Prerequisites.corpus("perf-data/" + name)));
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        dump.loads().stream()
                .map(load -> (load.time() + " " + Long.toHexString(load.address()) + " " + load.size() + " "
                                + load.name() + "\n")
                        .getBytes(UTF_8))
                .sorted(Arrays::compareUnsigned)
                .forEach(digest::update);
        List<String> ours = new ArrayList<>();
        ours.add("jit-loads - " + dump.loads().size() + " " + HexFormat.of().formatHex(digest.digest()));
        dump.recordCounts()
                .forEach((type, count) -> ours.add("jit-record " + RECORD_NAMES.get(type) + " " + count + " -"));
        assertThat(Files.readAllLines(Prerequisites.corpus("perf-data/answers.tsv")).stream()
                        .filter(line -> line.startsWith(name + "\tjit-"))
                        .map(line ->
                                String.join(" ", List.of(line.split("\t", -1)).subList(1, 5))))
                .containsExactlyInAnyOrderElementsOf(ours);
        assertThat(dump.unreadBytes()).isZero();
    }

    @Test
    void juliasLineTablesNameJuliaSources() {
        JitDump dump = new JitDump(MappedFile.open(Prerequisites.corpus("perf-data/julia.jitdump")));
        assertThat(dump.loads().stream().filter(load -> load.lines().length() > 0))
                .hasSize(13)
                .allSatisfy(load -> assertThat(requireNonNull(dump.sourceAt(load.fileOffset() + load.size() - 1))
                                .file())
                        .isNotBlank());
        // Its addresses are 64 too high: this function has 4 bytes, and its table begins at 64.
        JitDump.Load first = dump.loads().getFirst();
        SourcePosition source = requireNonNull(dump.sourceAt(first.fileOffset()));
        assertThat(source.file() + ":" + source.line()).endsWith("multimedia.jl:240");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anAddressMeansWhatWasThereAtTheTime(boolean bigEndian) {
        Dump built = new Dump(bigEndian ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
        built.load(100, 0x1000, 64, "first", 1);
        built.load(200, 0x1010, 16, "second", 2);
        built.move(300, 0x1010, 0x2000, 16, 2);
        JitDump dump = built.read();
        assertThat(nameAt(dump, 0x1018, 99)).isNull();
        assertThat(nameAt(dump, 0x1018, 199)).isEqualTo("first");
        assertThat(nameAt(dump, 0x1018, 200)).isEqualTo("second");
        assertThat(nameAt(dump, 0x1020, 200)).isEqualTo("first");
        assertThat(nameAt(dump, 0x2008, 299)).isNull();
        assertThat(nameAt(dump, 0x2008, 300)).isEqualTo("second");
        assertThat(nameAt(dump, 0x2010, 300)).isNull();
    }

    @Test
    void randomLoadsAgreeWithAScanOfAll() {
        Random random = new Random(7);
        Dump built = new Dump(ByteOrder.LITTLE_ENDIAN);
        for (int i = 0; i < 200; i++) {
            built.load(10L * i, 0x1000 + random.nextInt(1000), 1 + random.nextInt(80), "f" + i, i);
        }
        JitDump dump = built.read();
        for (int i = 0; i < 5000; i++) {
            long address = 0x1000L + random.nextInt(1100);
            long time = random.nextInt(2100);
            String expected = null;
            for (JitDump.Load load : dump.loads()) {
                if (load.time() <= time && address >= load.address() && address < load.address() + load.size()) {
                    expected = load.name();
                }
            }
            assertThat(nameAt(dump, address, time)).isEqualTo(expected);
        }
    }

    @Test
    void aLineHoldsUpToTheNextEntry() {
        Dump built = new Dump(ByteOrder.LITTLE_ENDIAN);
        built.begin(JitDump.DEBUG_INFO, 90).putLong(0x1000).putLong(3);
        built.out.putLong(0x1004).putInt(10).putInt(0).put("a.js\0".getBytes(UTF_8));
        built.out.putLong(0x1010).putInt(12).putInt(0).put(new byte[] {-1, 0});
        built.out.putLong(0x1020).putInt(3).putInt(0).put("b.js\0".getBytes(UTF_8));
        built.end();
        built.load(100, 0x1000, 64, "f", 1);
        JitDump dump = built.read();
        assertThat(dump.sourceAt(dump.fileOffsetOf(0x1003, 100))).isNull();
        assertThat(dump.sourceAt(dump.fileOffsetOf(0x100f, 100))).isEqualTo(new SourcePosition("f", "a.js", 10));
        assertThat(dump.sourceAt(dump.fileOffsetOf(0x1010, 100))).isEqualTo(new SourcePosition("f", "a.js", 12));
        assertThat(dump.sourceAt(dump.fileOffsetOf(0x103f, 100))).isEqualTo(new SourcePosition("f", "b.js", 3));
    }

    @Test
    void aDumpThatIsCutKeepsItsWholeRecords() throws IOException {
        byte[] whole = Files.readAllBytes(Prerequisites.corpus("perf-data/php.jitdump"));
        JitDump dump = read(Arrays.copyOf(whole, whole.length - 5));
        assertThat(dump.loads()).hasSize(38);
        assertThat(dump.unreadBytes()).isPositive();
    }

    @Test
    void aDumpThatIsReadAsItGrowsHasTheSameCodeAndRules() throws IOException {
        byte[] bytes = Files.readAllBytes(Prerequisites.corpus("perf-data/julia.jitdump"));
        Random random = new Random(4);
        JitDump growing = read(Arrays.copyOf(bytes, 50));
        for (int end = 50; end < bytes.length; ) {
            int start = end - (int) growing.unreadBytes();
            end = Math.min(bytes.length, end + random.nextInt(500));
            growing.append(MappedFile.of(
                    Bytes.copyOf(Arrays.copyOfRange(bytes, start, end), ByteOrder.LITTLE_ENDIAN, "more")));
        }
        JitDump whole = read(bytes);
        assertThat(growing.loads()).hasSameSizeAs(whole.loads()).isNotEmpty();
        for (JitDump.Load load : whole.loads()) {
            assertThat(growing.onlyCodeAt(load.address()).asBuffer())
                    .isEqualTo(whole.onlyCodeAt(load.address()).asBuffer());
            assertThat(growing.ruleAt(load.address(), Architectures.X86_64))
                    .isEqualTo(whole.ruleAt(load.address(), Architectures.X86_64));
        }
    }

    @Test
    void damageGivesAMessageOrAnAnswer() throws IOException {
        byte[] whole = Files.readAllBytes(Prerequisites.corpus("perf-data/julia.jitdump"));
        Random random = new Random(3);
        int refused = 0;
        for (int round = 0; round < 500; round++) {
            byte[] bytes = whole.clone();
            for (int i = 0; i < 20; i++) {
                bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
            }
            JitDump dump;
            try {
                dump = read(bytes);
            } catch (DamagedInputException e) {
                refused++;
                continue;
            }
            for (JitDump.Load load : dump.loads()) {
                long offset = dump.fileOffsetOf(load.address(), Long.MAX_VALUE);
                if (offset >= 0) {
                    dump.sourceAt(offset);
                }
            }
        }
        assertThat(refused).isBetween(1, 499);
    }

    @Test
    void theCodeEndsItsRecordAlthoughTheNameIsPadded() {
        Dump dump = new Dump(ByteOrder.LITTLE_ENDIAN);
        dump.load(1, 0x1000, 1, "f\0\0\0", 1);
        dump.out.put(dump.out.position() - 1, (byte) 0xc3);
        JitDump read = dump.read();
        assertThat(read.codeAt(read.fileOffsetOf(0x1000, 1)).u8(0)).isEqualTo(0xc3);
    }

    private static @Nullable String nameAt(JitDump dump, long address, long time) {
        long offset = dump.fileOffsetOf(address, time);
        return offset < 0 ? null : dump.loadAt(offset).name();
    }

    private static JitDump read(byte[] bytes) {
        return new JitDump(MappedFile.of(Bytes.copyOf(bytes, ByteOrder.LITTLE_ENDIAN, "jit-1.dump")));
    }

    private static final class Dump {
        final ByteBuffer out;
        private int start;

        Dump(ByteOrder order) {
            out = ByteBuffer.allocate(1 << 16).order(order);
            out.putInt(0x4a695444).putInt(1).putInt(40).position(40);
        }

        ByteBuffer begin(int type, long time) {
            start = out.position();
            return out.putInt(type).putInt(0).putLong(time);
        }

        void end() {
            out.putInt(start + 4, out.position() - start);
        }

        void load(long time, long address, int size, String name, long index) {
            begin(JitDump.CODE_LOAD, time)
                    .putLong(0)
                    .putLong(address)
                    .putLong(address)
                    .putLong(size)
                    .putLong(index);
            out.put((name + "\0").getBytes(UTF_8)).put(new byte[size]);
            end();
        }

        void move(long time, long from, long to, long size, long index) {
            begin(JitDump.CODE_MOVE, time)
                    .putLong(0)
                    .putLong(to)
                    .putLong(from)
                    .putLong(to)
                    .putLong(size)
                    .putLong(index);
            end();
        }

        JitDump read() {
            return JitDumpTest.read(Arrays.copyOf(out.array(), out.position()));
        }
    }
}
