package dev.pugmark.linux.timer;

import static java.util.Objects.requireNonNull;

import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.host.Permissions;
import dev.pugmark.linux.open.StandInEvents;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Platform;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleType;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The events of a recording by timer: one that samples, and one that tracks. */
public final class TimerEvents extends StandInEvents {
    volatile boolean isSampling;
    volatile boolean allHaveEnded;

    /** Whether the timer's samples can have these {@link SampleType} fields. */
    public static boolean has(long fields) {
        return (fields & ~TimerRecords.FIELDS) == 0;
    }

    /** Why no thread, or not these, can be stopped here; null if they can. */
    public static @Nullable String obstacle(List<Integer> running) {
        long yama = Permissions.setting("yama/ptrace_scope", 0);
        if (StoppedCpu.current() == null) {
            return "it is not built for " + Platform.current().machine();
        } else if (StoppedCpu.current() == StoppedCpu.ARM64
                && KernelFiles.text("/proc/sys/kernel/osrelease").matches("([34]\\.|5\\.[0-2]\\b).*")) {
            return "on arm64 it needs Linux 5.3 or later";
        } else if (!Tracer.isCallable()) {
            return "ptrace is refused too, by a seccomp filter or a sandbox";
        } else if (yama > 2 || (yama == 2 && !Permissions.current().mayTraceAnyProcess())) {
            return "ptrace is refused too, as kernel.yama.ptrace_scope is " + yama;
        } else if (KernelFiles.text("/proc/self/schedstat").matches("[0 ]*")) {
            return "this kernel has no /proc/PID/schedstat";
        }
        for (int id : running) {
            if (!mayTrace(id)) {
                return "ptrace of process " + id + " is refused too; "
                        + (yama == 1
                                ? "start it under pugmark, or run: sudo sysctl kernel.yama.ptrace_scope=0"
                                : "run this as its owner, or with sudo");
            }
        }
        return null;
    }

    /** This file asks for the same right as ptrace. */
    private static boolean mayTrace(int id) {
        try (InputStream _ = new FileInputStream("/proc/" + id + "/mem")) {
            return true;
        } catch (IOException refused) {
            return false;
        }
    }

    @Override
    protected int accept(EventAttr attr) {
        long registers = attr.get(AttrField.SAMPLE_REGS_USER);
        StoppedCpu cpu = requireNonNull(StoppedCpu.current());
        return registers != 0 && cpu.wordOf(63 - Long.numberOfLeadingZeros(registers)) < 0 ? Errno.EINVAL : 0;
    }

    @Override
    protected long[] counts(EventAttr attr) {
        return new long[0];
    }

    @Override
    protected void setEnabled(EventAttr attr, boolean enabled) {
        if (attr.is(AttrField.FREQ)) {
            isSampling = enabled;
        }
    }

    @Override
    protected boolean hasEnded() {
        return allHaveEnded;
    }
}
