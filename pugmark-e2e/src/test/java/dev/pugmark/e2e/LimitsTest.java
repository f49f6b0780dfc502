package dev.pugmark.e2e;

import static dev.pugmark.e2e.CraftedElf.buffer;
import static dev.pugmark.testkit.Recordings.KERNEL;
import static dev.pugmark.testkit.Recordings.USER;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.function.ObjIntConsumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.tukaani.xz.LZMA2Options;
import org.tukaani.xz.XZOutputStream;

/** Inputs on both sides of the limits in docs/limits.md, read with a heap of 256 MB. */
@SuppressWarnings("ByteBufferBackingArray") // Each buffer is one whole array.
class LimitsTest {
    private static final int PAGE = 4096;
    private static final int MIB = 1 << 20;

    private record Case(String command, int status, String text) {}

    @TempDir
    Path folder;

    private final List<Case> cases = new ArrayList<>();

    @TestFactory
    Stream<DynamicTest> countsInARecording() throws IOException {
        byte[] start = new Recordings().toPipe();
        byte[] attr = Arrays.copyOfRange(start, 16, start.length);
        reads(report("events", 32_767, (data, _) -> data.payload(attr)), "");
        refuses(report("more-events", 32_768, (data, _) -> data.payload(attr)), "more than 32768 events");
        byte[] ids = buffer(64_000).put(attr).putShort(6, (short) 64_000).array();
        refuses(report("ids", 300, (data, _) -> data.payload(ids)), "event ids, the limit for a heap");
        refuses(report("types", 70_000, (data, i) -> data.record(100_000 + i, 0)), "65536 unknown types");
        reads(report("cpus", 1, (data, _) -> data.withFeature(7, -1, -1)) + " --header", "");
        Recordings thread = new Recordings().comm(1, 1, "a");
        ObjIntConsumer<ByteBuffer> newThread =
                (record, i) -> record.putInt(8, i).putInt(12, i);
        reads(copies("threads", 500_000, thread, newThread), "");
        refuses(copies("more-threads", 550_000, thread, newThread), "threads at one time");
        refuses(report("files", 140_000, (data, i) -> data.mmap(USER, 1, 0, PAGE, 0, "/" + i)), "mapped files");
        refuses(
                report("modules", 140_000, (data, i) -> data.mmap(KERNEL, 1, page(i), PAGE, 0, "/m.ko")),
                "mapped files");
        String huge = "a".repeat(60_000);
        refuses(report("long-paths", 1200, (data, i) -> data.mmap(USER, 1, 0, PAGE, 0, i + huge)), "mapped files");
        reads(report("name", 1, (data, _) -> data.comm(1, 1, huge).sample(USER, 1, 1)), "a[cut]");
        refuses(report("split", 600, (data, _) -> data.record(32772, 0, new byte[60_000])), "limit of 32 MiB");
        refuses(report("trace", 1, (data, _) -> data.record(71, 0, 1L << 31, new long[4])), "limit is 2 GiB");
        refuses("report -i types --pid 0-4000000,5000000-9000000", "more than 4194304 numbers");

        Recordings sample = new Recordings().sample(USER, 1, 1, 1, new long[0]);
        refuses(
                copies("backwards", 2_800_000, sample, (record, i) -> record.putLong(24, 3_000_000 - i)),
                "wait for their order");
        return eachCase();
    }

    @TestFactory
    Stream<DynamicTest> mappingsAndForksCostNoCopyOfTheOthers() throws IOException {
        reads(
                report(
                        "maps",
                        70_000,
                        (data, i) -> data.mmap(USER, 1, page(70_000 - i), PAGE, 0, "/a")
                                .sample(USER, 1, page(70_000))
                                .fork(i + 2, i + 2, 1)),
                "100.00%");
        refuses(
                copies(
                        "more-maps",
                        1_100_000,
                        new Recordings().mmap(USER, 1, 0, PAGE, 0, "/a"),
                        (record, i) -> record.putLong(16, page(i))),
                "mappings in one process");
        return eachCase();
    }

    @TestFactory
    Stream<DynamicTest> sizeOfAProfile() throws IOException {
        Recordings deep = new Recordings()
                .sample(USER, 1, 1, LongStream.rangeClosed(1, 1000).toArray());
        refuses(
                copies("addresses", 1100, deep, (record, i) -> {
                    for (int frame = 1; frame <= 1000; frame++) {
                        record.putLong(record.limit() - 8 * frame, 1000L * i + frame);
                    }
                }),
                "different addresses of code");

        refuses(
                copies("names", 300, deep, (record, i) -> {
                    for (int frame = 1; frame <= 1000; frame++) {
                        record.putLong(record.limit() - 8 * frame, 1000L * i + frame);
                    }
                }),
                "frames that the output tells apart");

        refuses(
                copies("paths", 3000, deep, (record, i) -> record.putLong(record.limit() - 8, i + 1)),
                "different call paths");
        return eachCase();
    }

    @TestFactory
    Stream<DynamicTest> decompression() throws IOException {
        byte[] recording = new Recordings().sample(USER, 1, 1).toPipe();
        refuses("report -i " + write("bomb.zst", repeated(0, 1 << 20, 17)), "4,096 times its size");
        refuses("report -i " + write("window.zst", repeated(0, 1, 35)), "window is over the limit of 2 GiB");
        reads("report -i " + write("large.xz", xz(recording, 30)), "100.00%");
        refuses("report -i " + write("larger.xz", xz(recording, 31)), "dictionary is over the limit of 128 MiB");

        // A run of this byte is a series of records of an unknown type.
        byte[] packed = repeated('x', 16_000, 17);
        refuses(report("records", 100, (data, _) -> data.record(81, 0, packed)), "4,096 times its size");

        byte[] bomb = repeated(0, 1 << 14, 17);
        for (long claimed : new long[] {2000L * MIB, 1L << 31}) {
            byte[] section = buffer(24 + bomb.length)
                    .putLong(2)
                    .putLong(claimed)
                    .putLong(1)
                    .put(bomb)
                    .array();
            reads(
                    binary("section" + claimed, new CraftedElf().section(".symtab", 2, 0x800, 0, section)),
                    claimed < 1L << 31 ? "4,096 times its size" : "the limit is 2 GiB");
        }
        reads(
                binary("mini", new CraftedElf().section(".gnu_debugdata", 1, 0, 0, xz(recording, 36))),
                "dictionary is over the limit");
        refuses(kernel("--vmlinux", write("vmlinuz", bootImage(bomb))), "4,096 times its size");
        refuses(
                "report -i " + zip("bomb.zip", "pugmark archive 1\nrecording\trecording/a\ta\ta\n", bomb),
                "4,096 times its size");
        refuses("report -i " + zip("long.zip", "\n".repeat(33 * MIB), bomb), "32 MiB, which is the limit");
        return eachCase();
    }

    @TestFactory
    Stream<DynamicTest> binariesAndNames() throws IOException {
        reads(binary("symbols", new CraftedElf().symbols(2_500_000, "many")), "many");
        reads(binary("more-symbols", new CraftedElf().symbols(2_800_000, "many")), "symbols in one file");
        reads(binary("sections", new CraftedElf().symbols(1, "found").emptySections(200_000)), "found");
        reads(binary("more-sections", new CraftedElf().emptySections(300_000)), "sections in one file");
        reads(binary("long", new CraftedElf().symbols(1, "a".repeat(2 * MIB))), "a[cut at 1 MiB]");
        reads(binary("deep", new CraftedElf().symbols(1, "_Z1f" + "P".repeat(100) + "i")), "f(int***");
        reads(binary("deeper", new CraftedElf().symbols(1, "_Z1f" + "P".repeat(100_000) + "i")), "_Z1fPPP");
        StringBuilder doubling = new StringBuilder("_Z1f1A1BIS_S_E");
        for (char last = '1'; last < 'Z'; last = last == '9' ? 'A' : (char) (last + 1)) {
            doubling.append("S0_IS" + last + "_S" + last + "_E");
        }
        reads(binary("wide", new CraftedElf().symbols(1, doubling.toString())), doubling.toString());
        return eachCase();
    }

    @TestFactory
    Stream<DynamicTest> debugInformation() throws IOException {
        reads(nested("nested", 4000, 0), "inner");
        reads(nested("too-nested", 100_000, 0), "nested more than 4096 deep");
        reads(nested("attributes", 1, 256), "inner");
        reads(nested("more-attributes", 1, 257), "more than 256 attributes");
        return eachCase();
    }

    @TestFactory
    Stream<DynamicTest> textsAndCutKernels() throws IOException {
        Files.createDirectories(folder.resolve("tmp"));
        StringBuilder overlapping = new StringBuilder();
        for (int i = 1; i < 40_000; i++) {
            overlapping.append(i < 20_000 ? Long.toHexString(page(i)) + " 10 small\n" : "1 fffffffff large\n");
        }
        write("tmp/perf-1.map", overlapping.toString().getBytes(UTF_8));
        String jit = report(
                "jit",
                1,
                (data, _) -> data.mmap(USER, 1, PAGE, PAGE, 0, "//anon").sample(USER, 1, PAGE));
        reads(jit + " --symfs .", "pieces of generated code");
        reads(jit + " -S file://" + write("line", "a".repeat(MIB).getBytes(UTF_8)), "");
        refuses(jit + " -S file://" + write("longer", "a".repeat(MIB + 1).getBytes(UTF_8)), "line 1 is over the limit");
        refuses(jit + " -S file://" + write("lines", "a\n".repeat(9 * MIB).getBytes(UTF_8)), "over 16 MiB");
        reads(
                kernel("--kallsyms", write("kallsyms", "1 t a\n".repeat(6 * MIB).getBytes(UTF_8))),
                "symbols in one file");

        byte[] elf = new CraftedElf().toBytes();
        refuses(kernel("--vmlinux", write("vmlinux", Arrays.copyOf(elf, 5000))), "vmlinux is cut short");
        refuses(kernel("--vmlinux", write("vmlinuz", Arrays.copyOf(bootImage(elf), 5000))), "vmlinuz is cut short");
        elf[16] = 4;
        refuses(
                kernel("--kcore", write("kcore", Arrays.copyOf(elf, 5000))).replace("report", "annotate")
                        + " --kallsyms " + write("map", "1000 T _text\n".getBytes(UTF_8)),
                "kcore is cut short");
        return eachCase();
    }

    /** The cases share a JVM, but each passes or fails under its own name. */
    private Stream<DynamicTest> eachCase() throws IOException {
        Iterator<Run> runs =
                SmallJvm.run(folder, cases.stream().map(Case::command).toList()).iterator();
        return cases.stream().map(expected -> {
            Run run = runs.next();
            return DynamicTest.dynamicTest(expected.command(), () -> {
                assertThat(run.status())
                        .as("status of %s%n%s", expected.command(), run.err())
                        .isEqualTo(expected.status());
                assertThat(run.out() + run.err()).as(expected.command()).contains(expected.text());
            });
        });
    }

    private void reads(String command, String text) {
        cases.add(new Case(command, 0, text));
    }

    private void refuses(String command, String text) {
        cases.add(new Case(command, 1, text));
    }

    private static long page(int number) {
        return (long) PAGE * number;
    }

    private String write(String name, byte[] content) throws IOException {
        Files.write(folder.resolve(name), content);
        return name;
    }

    private String report(String name, int times, ObjIntConsumer<Recordings> step) throws IOException {
        Recordings data = new Recordings();
        for (int i = 0; i < times; i++) {
            step.accept(data, i);
        }
        return "report -i " + write(name, data.toFile());
    }

    /** Many changed copies of one record, which is much quicker than encoding each. */
    private String copies(String name, int times, Recordings one, ObjIntConsumer<ByteBuffer> change)
            throws IOException {
        byte[] start = new Recordings().toPipe();
        byte[] whole = one.toPipe();
        ByteBuffer record = buffer(whole.length - start.length).put(whole, start.length, whole.length - start.length);
        try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(folder.resolve(name)))) {
            out.write(start);
            for (int i = 0; i < times; i++) {
                change.accept(record, i);
                out.write(record.array());
            }
        }
        return "report -i " + name;
    }

    private String binary(String name, CraftedElf elf) throws IOException {
        write(name, elf.toBytes());
        return report(
                        name + ".data",
                        1,
                        (data, _) -> data.mmap(USER, 1, 0, MIB, 0, "/" + name).sample(USER, 1, CraftedElf.TEXT))
                + " --symfs .";
    }

    /** A function with an inlined one inside that many blocks, each of which has that many attributes. */
    private String nested(String name, int depth, int attributes) throws IOException {
        String named = "0308" + "1101" + "1206" + "0000"; // A name, a start and a size.
        String abbreviations = "011101" + named + "022e01" + named + "030b01" + "3419".repeat(attributes) + "0000"
                + "041d00" + named + "00";
        String code = "00" + "0010000000000000" + "00100000";
        byte[] entries = HexFormat.of()
                .parseHex("0161" + code + "0266" + code + "03".repeat(depth) + "04696e6e6572" + code
                        + "00".repeat(depth + 2));
        ByteBuffer unit = buffer(11 + entries.length)
                .putInt(7 + entries.length)
                .putShort((short) 4)
                .putInt(0)
                .put((byte) 8)
                .put(entries);
        return binary(
                        name,
                        new CraftedElf()
                                .symbols(1, "f")
                                .section(
                                        ".debug_abbrev", 1, 0, 0, HexFormat.of().parseHex(abbreviations))
                                .section(".debug_info", 1, 0, 0, unit.array()))
                .replace("report", "script --inline");
    }

    private String kernel(String flag, String file) throws IOException {
        return report("kernel", 1, (data, _) -> data.sample(KERNEL, 1, CraftedElf.TEXT)) + " " + flag + " " + file;
    }

    private String zip(String name, String manifest, byte[] recording) throws IOException {
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(folder.resolve(name)))) {
            zip.putNextEntry(new ZipEntry("manifest"));
            zip.write(manifest.getBytes(UTF_8));
            zip.putNextEntry(new ZipEntry("recording/a"));
            zip.write(recording);
        }
        return name;
    }

    private static byte[] bootImage(byte[] payload) {
        ByteBuffer image =
                buffer(1024 + payload.length + 4).put(0x1f1, (byte) 1).putInt(0x202, 0x53726448);
        return image.putInt(0x24c, payload.length + 4).put(1024, payload).array();
    }

    /** A zstd frame whose blocks are 128 KiB of one byte each. */
    private static byte[] repeated(int value, int blocks, int windowLog) {
        ByteBuffer frame = buffer(6 + 4 * blocks).putInt(0xfd2fb528).put((byte) 0);
        frame.put((byte) ((windowLog - 10) << 3));
        for (int left = blocks; left > 0; left--) {
            frame.putInt(value << 24 | (128 << 10) << 3 | 2 | (left == 1 ? 1 : 0));
        }
        return frame.array();
    }

    /** The block's header asks for a dictionary that was not needed: 30 stands for 128 MiB, 36 for 1 GiB. */
    private static byte[] xz(byte[] content, int dictionary) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = new XZOutputStream(bytes, new LZMA2Options(0))) {
            out.write(content);
        }
        ByteBuffer file = buffer(bytes.size()).put(bytes.toByteArray()).put(16, (byte) dictionary);
        CRC32 checksum = new CRC32();
        checksum.update(file.array(), 12, 8);
        return file.putInt(20, (int) checksum.getValue()).array();
    }
}
