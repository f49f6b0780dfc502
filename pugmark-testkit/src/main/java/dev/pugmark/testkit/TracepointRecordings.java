package dev.pugmark.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Builds a recording of tracepoints on x86-64 with two CPUs, which perf reads too. Processes have one thread. */
public final class TracepointRecordings {
    public static final long ASLEEP = 1;
    public static final long IN_IO = 2;
    public static final long PREEMPTED = 0x100;

    /** Identifier, ip, tid, time, cpu, period, call chain and raw data. */
    private static final long FIELDS = 0x105a7;

    private static final int COMMON_SIZE = 8;

    /** For the side-band records. */
    public final Recordings file = new Recordings()
            .withFields(FIELDS, 0, 0)
            .withFeature(6, 8, "x86_64")
            .withFeature(7, 2, 2);

    private final Map<String, Long> ids = new HashMap<>();
    private final Map<String, List<String>> formatsBySystem = new LinkedHashMap<>();

    /** Each field is a declaration, a colon and its size. They follow the common ones without padding. */
    public TracepointRecordings define(String name, String printFormat, String... fields) {
        long config = ids.size() + 2L;
        ids.put(name, file.addEvent(2, config, FIELDS));
        StringBuilder format = new StringBuilder("name: " + name.split(":", 2)[1] + "\nID: " + config + "\nformat:\n");
        int offset = 0;
        for (String field : List.of(
                "unsigned short common_type:2",
                "unsigned char common_flags:1",
                "unsigned char common_preempt_count:1",
                "int common_pid:4")) {
            offset += describe(field, offset, format);
        }
        format.append('\n');
        for (String field : fields) {
            offset += describe(field, offset, format);
        }
        formatsBySystem
                .computeIfAbsent(name.split(":", 2)[0], _ -> new ArrayList<>())
                .add(format + "\nprint fmt: " + printFormat + "\n");
        return this;
    }

    /** The values are written by their Java type. The sample's stack is {@code ip} in user mode. */
    public TracepointRecordings hit(String name, long time, int cpu, int tid, long ip, Object... values) {
        return hit(name, time, cpu, tid, 0, new long[] {Recordings.USER_MARKER, ip}, values);
    }

    private TracepointRecordings hit(
            String name, long time, int cpu, int tid, int flags, long[] stack, Object[] values) {
        long id = Objects.requireNonNull(ids.get(name));
        long ip = stack[1];
        byte[] own = file.encode(values);
        byte[] padding = new byte[-(4 + COMMON_SIZE + own.length) & 7];
        Object[] chain = {(long) stack.length, Arrays.stream(stack).boxed().toArray()};
        Object[] raw = {COMMON_SIZE + own.length + padding.length, (int) id | flags << 16, tid, own, padding};
        file.record(9, Recordings.USER, id, ip, tid, tid, time, cpu, 0, 1L, chain, raw);
        return this;
    }

    public TracepointRecordings switched(long time, int cpu, int from, long state, int to, long ip) {
        if (!ids.containsKey("sched:sched_switch")) {
            define(
                    "sched:sched_switch",
                    "\"prev_pid=%d prev_state=%s ==> next_pid=%d\", REC->prev_pid, REC->prev_state & 255 ?"
                            + " __print_flags(REC->prev_state & 255, \"|\", { 1, \"S\" }, { 2, \"D\" }) : \"R\","
                            + " REC->next_pid",
                    "char prev_comm[16]:16",
                    "pid_t prev_pid:4",
                    "int prev_prio:4",
                    "long prev_state:8",
                    "char next_comm[16]:16",
                    "pid_t next_pid:4",
                    "int next_prio:4");
        }
        return hit("sched:sched_switch", time, cpu, from, ip, comm(from), from, 120, state, comm(to), to, 120);
    }

    public TracepointRecordings woke(long time, int cpu, int waker, int woken) {
        return woke(time, cpu, waker, woken, 0, Recordings.USER_MARKER, 0x9000);
    }

    /** With the tracepoint's {@code common_flags}, and a call chain that starts with its marker. */
    public TracepointRecordings woke(long time, int cpu, int waker, int woken, int flags, long... stack) {
        if (!ids.containsKey("sched:sched_waking")) {
            define("sched:sched_waking", "\"pid=%d\", REC->pid", "char comm[16]:16", "pid_t pid:4", "int prio:4");
        }
        return hit("sched:sched_waking", time, cpu, waker, flags, stack, new Object[] {comm(woken), woken, 120});
    }

    public TracepointRecordings charged(long time, int cpu, int tid, long nanos) {
        if (!ids.containsKey("sched:sched_stat_runtime")) {
            define("sched:sched_stat_runtime", "\"pid=%d\", REC->pid", "pid_t pid:4", "int pad:4", "u64 runtime:8");
        }
        return hit("sched:sched_stat_runtime", time, cpu, tid, 0x9000, tid, 0, nanos);
    }

    public Path writeTo(Path path) {
        String page = """
                \tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;
                \tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;
                \tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;
                \tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;
                """;
        List<Object> data = new ArrayList<>(List.of(bytes("\027\010Dtracing0.6\0\0\010"), 4096));
        data.addAll(List.of(bytes("header_page\0"), (long) page.length(), bytes(page), bytes("header_event\0"), 0L));
        data.addAll(List.of(0, formatsBySystem.size()));
        formatsBySystem.forEach((system, formats) -> {
            data.addAll(List.of(bytes(system + "\0"), formats.size()));
            formats.forEach(format -> data.addAll(List.of((long) format.length(), bytes(format))));
        });
        data.addAll(List.of(0, 0, 0L));
        return file.withFeature(1, data.toArray()).writeTo(path);
    }

    private static int describe(String field, int offset, StringBuilder format) {
        String[] parts = field.split(":", 2);
        format.append("\tfield:%s;\toffset:%d;\tsize:%s;\tsigned:%d;\n"
                .formatted(parts[0], offset, parts[1], parts[0].matches("(__)?u.*|.*\\*.*") ? 0 : 1));
        return Integer.parseInt(parts[1]);
    }

    private static byte[] comm(int tid) {
        return Arrays.copyOf(bytes("t" + tid), 16);
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }
}
