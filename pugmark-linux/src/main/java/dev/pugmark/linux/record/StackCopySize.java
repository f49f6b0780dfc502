package dev.pugmark.linux.record;

import dev.pugmark.linux.host.Cpus;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.hotspot.HotSpot;
import dev.pugmark.linux.ring.RingSizes;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import java.util.List;

/** How much stack {@code --call-graph auto} copies when no size is given. A sample takes all of that in its ring. */
final class StackCopySize {
    private static final int SMALLEST = 8 << 10;
    /** A command may be a script that starts a JVM, so at a low rate every program gets this much. */
    private static final int AT_A_LOW_RATE = 32 << 10;

    private static final int LOW_RATE = 1000;
    /** The stacks of Java and Python are deep, and have no chain of frame pointers to go on with. */
    private static final int FOR_A_RUNTIME = 60 << 10;
    /** A ring holds the samples of at least this part of a second. */
    private static final int FILLS_A_SECOND = 16;

    private StackCopySize() {}

    static int choose(RecordOptions options, long frequency) {
        long wanted = startsWithRuntime(options, RuntimeSwitch.ALL)
                ? FOR_A_RUNTIME
                : frequency <= LOW_RATE ? AT_A_LOW_RATE : SMALLEST;
        if (wanted == SMALLEST) {
            return SMALLEST;
        }
        int pageSize = Kernel.real().pageSize();
        long pages = options.ringPages != 0
                ? options.ringPages
                : RingSizes.suggestedPages(Cpus.online().size(), pageSize, true);
        return Math.clamp(pages * pageSize * FILLS_A_SECOND / frequency, SMALLEST, (int) wanted) & -Long.BYTES;
    }

    static boolean needsLargeRings(EventAttr attr) {
        return CallGraph.isUnwoundWhileRecording(attr) && attr.get(AttrField.SAMPLE_STACK_USER) > SMALLEST;
    }

    static boolean startsWithRuntime(RecordOptions options, List<RuntimeSwitch> runtimes) {
        if (options.scope.isCommand() && !options.command.isEmpty()) {
            return runtimes.stream().anyMatch(runtime -> runtime.runs(options.command.getFirst()));
        }
        for (int pid : LiveUnwinding.attached(options)) {
            String name = KernelFiles.text("/proc/" + pid + "/comm").strip();
            if (HotSpot.runsIn(pid) || runtimes.stream().anyMatch(runtime -> runtime.runs(name))) {
                return true;
            }
        }
        return false;
    }
}
