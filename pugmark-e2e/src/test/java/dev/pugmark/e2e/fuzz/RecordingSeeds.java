package dev.pugmark.e2e.fuzz;

import static dev.pugmark.testkit.Recordings.KERNEL;
import static dev.pugmark.testkit.Recordings.USER;
import static dev.pugmark.testkit.Recordings.USER_MARKER;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.testkit.PtRecordings;
import dev.pugmark.testkit.Recordings;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;

/** Small recordings that between them have most kinds of record, field and header section. They map /seed.so. */
final class RecordingSeeds {
    private static final long KERNEL_TEXT = -1L << 31;
    private static final long[] CHAIN = {USER_MARKER, 0x1200, 0x1230};

    private RecordingSeeds() {}

    static List<byte[]> all(byte[] ptPackets) {
        List<byte[]> files = new ArrayList<>();
        for (ByteOrder order : List.of(ByteOrder.LITTLE_ENDIAN, ByteOrder.BIG_ENDIAN)) {
            files.addAll(List.of(chains(order).toFile(), chains(order).toPipe()));
        }
        files.addAll(List.of(
                everyField().toFile(),
                tracepoint(tracepointFormat()).toFile(),
                sideBand().toFile()));
        files.add(stackCopy("x86_64", 0xff0fffL).toFile());
        files.add(stackCopy("aarch64", 0x1ffffffffL).toFile());
        files.add(new PtRecordings(true, false)
                .at(1, 0)
                .exec(7, Path.of("/seed.so"), 0x1000)
                .kernelMapping("[kernel.kallsyms]_text", KERNEL_TEXT, 1 << 20)
                .poke(KERNEL_TEXT, "90", "cc")
                .switchTo(7)
                .buffer(7, 0, ptPackets)
                .truncated(7, 16)
                .toBytes());
        return files;
    }

    private static Recordings started(Recordings recording) {
        return recording
                .exec(7, "seed")
                .mmap(KERNEL, -1, KERNEL_TEXT, 1 << 20, KERNEL_TEXT, "[kernel.kallsyms]_text")
                .mmap(USER, 7, 0x1000, 0x1000, 0, "/seed.so");
    }

    private static Recordings chains(ByteOrder order) {
        return started(new Recordings(order).withFeature(6, 8, "x86_64").withFeature(7, 2, 2))
                .fork(8, 8, 7)
                .at(5)
                .sample(USER, 8, 0x1200, CHAIN)
                .round()
                .sample(KERNEL, 7, KERNEL_TEXT)
                .exit(8);
    }

    private static Recordings everyField() {
        long allAfterChain = 0x1fffc00L & ~(1 << 16) & ~(1 << 24) & ~(1 << 20);
        long[] branches = {1, 0, 0x1210, 0x1220, 1 | 7 << 4, 3};
        long[] registersAndStack = {2, 0xa, 0xb, 8, 0, 8};
        long[] rest = {99, 0x142, 0, 2, 0xc, 0xd, 0x5000, 1, 4096, 2L << 20};
        return started(new Recordings().withFields(allAfterChain, 1 << 3 | 1 << 17 | 1 << 19, 0b11))
                .sample(USER, 7, 7, 0x1200, CHAIN, 4, 0, branches, registersAndStack, rest);
    }

    private static Recordings stackCopy(String arch, long mask) {
        long[] registers = LongStream.range(0, Long.bitCount(mask))
                .map(index -> index == 8 || index == 30 || index == 32 ? 0x1200 : 0x7000)
                .toArray();
        long[] stack = {0x7010, 0x1230, 0x1210, 0x7020, 0x1220, 0, 0, 0};
        return started(new Recordings().withFeature(6, 8, arch).withFields(1 << 12 | 1 << 13, 0, mask))
                .sample(USER, 7, 7, 0x1200, new long[0], 2L, registers, 64L, stack, 64L);
    }

    static byte[] tracepointFormat() {
        return """
                name: sched_switch
                ID: 0
                format:
                field:pid_t prev_pid; offset:0; size:4; signed:1;
                field:long prev_state; offset:4; size:8; signed:1;
                field:pid_t next_pid; offset:12; size:4; signed:1;
                field:__data_loc char[] name; offset:16; size:4; signed:0;
                field:u8 bytes[4]; offset:20; size:4; signed:0;

                print fmt: "%5d %s %-*s %#lx %pS %s %s", REC->prev_pid, (REC->prev_state & (1 << 3)) ? __print_flags(\
                REC->prev_state, "|", { 1, "S" }, { 8, "D" }) : "R", 3, __get_str(name), (u64) REC->bytes[1] / 2, \
                REC->next_pid, __print_symbolic(REC->next_pid, { 8, "x" }), __print_hex(REC->bytes, 4)
                """.getBytes(UTF_8);
    }

    static Recordings tracepoint(byte[] format) {
        Object[] tracingData = {new byte[35], 0, 1, "sched\0".getBytes(UTF_8), 1, (long) format.length, format};
        return started(new Recordings().withType(2).withFields(1 << 10, 0, 0).withFeature(1, tracingData))
                .sample(USER, 7, 7, 0x1200, CHAIN, 28, 7, 9L, 8, 4 << 16 | 24, 0x01020304, 0x636261);
    }

    private static Recordings sideBand() {
        return started(new Recordings()
                        .withFeature(3, 8, "host")
                        .withFeature(11, 1, 8, "perf")
                        .withFeature(14, 1, 0, 4096L, 1024L, 8, "0-1")
                        .withFeature(21, 1L, 9L)
                        .withFeature(29, 1, 1, 5L, 6L))
                .mmap(USER, 7, 0x4000, 0x1000, 0, "//anon", "0123456789abcdef")
                .sideBand(2, 0, 7, 7, 1L, 3L)
                .sideBand(13, 0, 7, 7, 3L)
                .sideBand(14, 1 << 13, 7, 7)
                .sideBand(15, 0, 7, 7, 8, 8)
                .sideBand(17, 0, 7, 7, KERNEL_TEXT + 64, 16, (short) 1, (short) 0, "bpf_prog")
                .sideBand(19, 0, 7, 7, 4L, "/group")
                .sample(KERNEL, 7, KERNEL_TEXT + 64, Recordings.DEFERRED_MARKER, 77)
                .sideBand(22, 0, 7, 7, 77L, 2L, 0x1200L, 0x1230L)
                .sample(Recordings.GUEST_KERNEL, 7, KERNEL_TEXT);
    }
}
