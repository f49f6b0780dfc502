package dev.pugmark.e2e.compilers;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.PtPackets;
import dev.pugmark.testkit.PtRecordings;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Every instruction of an x86-64 program's run under QEMU, from which recordings of each kind are encoded. */
final class EmulatedRun {
    static final int PID = 100;
    static final long BASE = 0x5555_0000_0000L;
    static final int DEPTH = 16;

    private static final Pattern LINE = Pattern.compile(" *(\\p{XDigit}+):\\s+(?:notrack |bnd |repz )?(\\S+) *(.*)");

    /** By link-time addresses. It is mispredicted if it is conditional and did not go as the time before. */
    record Branch(long from, long to, boolean isMispredicted, int cycles) {}

    final Path program;
    final long[] flow;
    final List<Branch> branches = new ArrayList<>();
    private final NavigableMap<Long, String> code = new TreeMap<>();

    EmulatedRun(Path program) throws IOException {
        this.program = program;
        for (String line : Run.in(program.getParent(), "objdump", "-d", "--no-show-raw-insn", program)
                .lines()) {
            Matcher parts = LINE.matcher(line);
            if (parts.matches()) {
                code.put(Long.parseLong(parts.group(1), 16), parts.group(2) + " " + parts.group(3));
            }
        }
        Path log = Path.of(program + ".log");
        ProcessBuilder qemu =
                new ProcessBuilder("qemu-x86_64", "-d", "exec,nochain", "-D", log.toString(), program.toString());
        // The flag has two names, by QEMU's version.
        qemu.environment().putAll(Map.of("QEMU_SINGLESTEP", "1", "QEMU_ONE_INSN_PER_TB", "1"));
        Run.of(qemu).succeeded();
        try (Stream<String> lines = Files.lines(log)) {
            flow = lines.filter(line -> line.startsWith("Trace"))
                    .mapToLong(line -> Long.parseUnsignedLong(line.split("/", -1)[1], 16))
                    .toArray();
        }
        long bias = flow[0] - ElfFile.open(program).entry();
        Arrays.setAll(flow, i -> flow[i] - bias);
        Map<Long, Boolean> lastWay = new HashMap<>();
        for (int i = 0, start = 0; i + 1 < flow.length; i++) {
            boolean isTaken = isTaken(i);
            boolean isMissed = isConditional(flow[i]) && !Objects.equals(lastWay.put(flow[i], isTaken), isTaken);
            if (isTaken) {
                branches.add(new Branch(flow[i], flow[i + 1], isMissed, i + 1 - start));
                start = i + 1;
            }
        }
    }

    /** Builds {@code shapes.c} as a position-independent program whose addresses are its offsets. */
    static Path compile(Path program, Object... flags) {
        Path source = Prerequisites.root().resolve("pugmark-e2e/src/test/resources/compilers/shapes.c");
        Path folder = program.getParent();
        for (int second = 0; second < 2; second++) {
            Object[] command = {"clang", "-O2", "-fPIE", "-c", "-DSECOND=" + second, source, "-o", second + ".o"};
            Run.in(folder, Stream.concat(Stream.of(command), Stream.of(flags)).toArray())
                    .succeeded();
        }
        Run.in(folder, "gcc", "-nostdlib", "-static-pie", "-Wl,-q,--build-id", "0.o", "1.o", "-o", program)
                .succeeded();
        return program;
    }

    boolean isTaken(int step) {
        String text = code.get(flow[step]);
        return text.matches("(jmp|call|ret).*") || (isConditional(flow[step]) && flow[step + 1] != next(flow[step]));
    }

    boolean isConditional(long address) {
        return code.get(address).matches("j(?!mp).*");
    }

    long next(long address) {
        return Objects.requireNonNullElse(code.higherKey(address), Long.MAX_VALUE);
    }

    /** An empty recording with branch stacks of a filter, in which the program is mapped at {@code base}. */
    Recordings recording(long filter, long base) {
        return map(new Recordings().withFields(SampleType.BRANCH_STACK, filter, 0), PID, base);
    }

    Recordings map(Recordings recording, int pid, long base) {
        String id = String.valueOf(ElfFile.open(program).buildId());
        // The build id is in the header, where perf puts it by default.
        byte[] name = Arrays.copyOf(program.toString().getBytes(UTF_8), 256);
        byte[] padded = Arrays.copyOf(HexFormat.of().parseHex(id), 24);
        return recording
                .withoutCallChains()
                .withFeature(2, 0, (short) Recordings.USER, (short) (36 + name.length), -1, padded, name)
                .exec(pid, program.getFileName().toString())
                .sideBand(
                        10,
                        Recordings.USER,
                        pid,
                        pid,
                        pid,
                        pid,
                        base + 0x1000,
                        0x1000L,
                        0x1000L,
                        new long[3],
                        5,
                        2,
                        program.toString());
    }

    /** Stacks that overlap by one branch, so that each range of the run is in exactly one. */
    Recordings addStacks(Recordings recording, int pid, long base) {
        for (int first = 0; first + 1 < branches.size(); first += DEPTH - 1) {
            addStack(recording, pid, base, branches.subList(first, Math.min(first + DEPTH, branches.size())));
        }
        return recording;
    }

    /** Oldest first. An address of the kernel is not moved. */
    static void addStack(Recordings recording, int pid, long base, List<Branch> stack) {
        long[] entries = stack.reversed().stream()
                .flatMapToLong(branch -> LongStream.of(
                        branch.from < 0 ? branch.from : base + branch.from,
                        branch.to < 0 ? branch.to : base + branch.to,
                        (branch.isMispredicted ? 1 : 2) | (long) branch.cycles << 4))
                .toArray();
        recording.sample(Recordings.USER, pid, pid, entries[1], new long[0], (long) stack.size(), entries);
    }

    Path writeStacks(Path file) {
        return addStacks(recording(SampleType.BRANCH_ANY, BASE), PID, BASE).writeTo(file);
    }

    /** Of every instruction whose number is a multiple of {@code period}. */
    Path writeSamples(Path file, int period) {
        Recordings recording = map(new Recordings(), PID, BASE);
        for (int i = 0; i < flow.length; i += period) {
            recording.sample(Recordings.USER, PID, BASE + flow[i]);
        }
        return recording.writeTo(file);
    }

    /** Intel PT, with no return compressed. */
    Path writeTrace(Path file) throws IOException {
        PtPackets packets = new PtPackets().sync(0).enable(BASE + flow[0]);
        for (int i = 0; i + 1 < flow.length; i++) {
            if (isConditional(flow[i])) {
                packets.tnt(isTaken(i) ? "T" : "N");
            } else if (code.get(flow[i]).matches("ret.*|(jmp|call)\\S* \\*.*")) {
                packets.tip(BASE + flow[i + 1]);
            }
        }
        PtRecordings recording = new PtRecordings(false, false).mapping(PID, program, BASE + 0x1000, 0x1000, 0x1000);
        return Files.write(
                file, recording.buffer(PID, 0, packets.disable(0).toBytes()).toBytes());
    }
}
