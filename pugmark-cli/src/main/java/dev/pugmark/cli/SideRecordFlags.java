package dev.pugmark.cli;

import dev.pugmark.recording.records.RecordType;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Option;

/** The records that {@code script} prints among the samples. */
final class SideRecordFlags {
    @Option(names = "--show-mmap-events", description = "Also print each mapping of a file.")
    private boolean mappings;

    @Option(names = "--show-task-events", description = "Also print each fork, exit and change of a thread's name.")
    private boolean tasks;

    @Option(names = "--show-switch-events", description = "Also print each context switch that was recorded.")
    private boolean switches;

    @Option(names = "--show-lost-events", description = "Also print where records were lost.")
    private boolean losses;

    Set<Integer> types() {
        Set<Integer> types = new HashSet<>();
        types.addAll(mappings ? List.of(RecordType.MMAP, RecordType.MMAP2) : List.of());
        types.addAll(tasks ? List.of(RecordType.COMM, RecordType.FORK, RecordType.EXIT) : List.of());
        types.addAll(switches ? List.of(RecordType.SWITCH, RecordType.SWITCH_CPU_WIDE) : List.of());
        types.addAll(losses ? List.of(RecordType.LOST) : List.of());
        return types;
    }
}
