package dev.pugmark.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Segment;
import dev.pugmark.recording.records.BranchFlags;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.SampleType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Random;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Writes a recording of branch stacks, cut at random from the branches that a static program took under QEMU. */
final class BranchStacks {
    private static final int DEPTH = 32;
    private static final int PID = 100;
    private static final int HEADER_SIZE = 104;
    private static final int ATTR_SIZE = 128;
    private static final int SAMPLE_SIZE = 48 + DEPTH * SampleReader.BRANCH_SIZE;
    private static final int SAMPLES_IN_ROUND = 1000;

    private final Path program;
    /** Sources and targets in turn. */
    private final long[] branches;

    BranchStacks(Bench bench, Path program) throws IOException {
        this.program = program;
        Map<Long, String> kinds = new HashMap<>();
        NavigableSet<Long> starts = new TreeSet<>();
        Pattern.compile("(?m)^ *(\\p{XDigit}+):\\s+(?:notrack |bnd |repz |addr32 )?(jmp|call|ret|j|)")
                .matcher(bench.output(Bench.command("objdump", "-d --no-show-raw-insn", program)))
                .results()
                .forEach(line -> {
                    starts.add(Long.parseLong(line.group(1), 16));
                    kinds.put(Long.parseLong(line.group(1), 16), line.group(2));
                });
        Path log = bench.scratch().resolve("qemu.log");
        // The flag has two names, by QEMU's version.
        bench.output(Bench.command(
                "env", "QEMU_SINGLESTEP=1 QEMU_ONE_INSN_PER_TB=1 qemu-x86_64 -d exec,nochain -D", log, program));
        long[] flow;
        try (Stream<String> lines = Files.lines(log)) {
            flow = lines.filter(line -> line.startsWith("Trace"))
                    .mapToLong(line -> Long.parseUnsignedLong(line.split("/", -1)[1], 16))
                    .toArray();
        }
        Files.delete(log);
        branches = IntStream.range(1, flow.length)
                .filter(i -> switch (kinds.getOrDefault(flow[i - 1], "")) {
                    case "" -> false;
                    case "j" -> !Objects.equals(starts.higher(flow[i - 1]), flow[i]);
                    default -> true;
                })
                .mapToObj(i -> LongStream.of(flow[i - 1], flow[i]))
                .flatMapToLong(pair -> pair)
                .toArray();
    }

    void write(Path file, long bytes) throws IOException {
        ByteBuffer out = ByteBuffer.allocate(SAMPLES_IN_ROUND * SAMPLE_SIZE + 8).order(ByteOrder.LITTLE_ENDIAN);
        Random random = new Random(1);
        long start = HEADER_SIZE + ATTR_SIZE + 16;
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
            channel.position(start);
            flush(putMapping(out), channel);
            for (long time = 1; channel.position() < bytes; ) {
                for (int i = 0; i < SAMPLES_IN_ROUND; i++) {
                    putSample(out, time += 250_000, random);
                }
                flush(out.putInt(RecordType.FINISHED_ROUND).putShort((short) 0).putShort((short) 8), channel);
            }
            out.put("PERFILE2".getBytes(UTF_8)).putLong(HEADER_SIZE).putLong(ATTR_SIZE + 16);
            out.putLong(HEADER_SIZE).putLong(ATTR_SIZE + 16).putLong(start).putLong(channel.position() - start);
            out.put(new byte[48])
                    .putInt(EventAttr.TYPE_HARDWARE)
                    .putInt(ATTR_SIZE)
                    .putLong(0)
                    .putLong(1);
            out.putLong(SampleType.IP | SampleType.TID | SampleType.TIME | SampleType.PERIOD | SampleType.BRANCH_STACK);
            out.put(new byte[40]).putLong(SampleType.BRANCH_ANY).put(new byte[48 + 16]);
            flush(out, channel.position(0));
        }
    }

    private ByteBuffer putMapping(ByteBuffer out) {
        Segment code = ElfFile.open(program).codeSegments().getFirst();
        byte[] path = program.toString().getBytes(UTF_8);
        int padded = (path.length + 8) & -8;
        out.putInt(RecordType.MMAP2).putShort((short) Misc.USER).putShort((short) (72 + padded));
        out.putInt(PID).putInt(PID).putLong(code.address()).putLong((code.memorySize() + 4095) & -4096);
        return out.putLong(code.offset()).put(new byte[24]).putInt(5).putInt(2).put(Arrays.copyOf(path, padded));
    }

    private void putSample(ByteBuffer out, long time, Random random) {
        int newest = DEPTH + random.nextInt(branches.length / 2 - DEPTH);
        out.putInt(RecordType.SAMPLE).putShort((short) Misc.USER).putShort((short) SAMPLE_SIZE);
        out.putLong(branches[2 * newest + 1])
                .putInt(PID)
                .putInt(PID)
                .putLong(time)
                .putLong(1)
                .putLong(DEPTH);
        for (int i = newest; i > newest - DEPTH; i--) {
            long flags = (random.nextInt(20) == 0 ? BranchFlags.MISPREDICTED : BranchFlags.PREDICTED);
            out.putLong(branches[2 * i]).putLong(branches[2 * i + 1]).putLong(flags | random.nextLong(1, 40) << 4);
        }
    }

    private static void flush(ByteBuffer out, FileChannel channel) throws IOException {
        for (out.flip(); out.hasRemaining(); ) {
            channel.write(out);
        }
        out.clear();
    }
}
