package dev.pugmark.jmh;

import dev.pugmark.counters.Counters;
import dev.pugmark.counters.Counts;
import dev.pugmark.linux.count.KernelOverride;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** The cost of a read; {@code read-loop.c} has the same loops in C. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 3, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 10, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@Fork(value = 1, jvmArgsAppend = "--enable-native-access=ALL-UNNAMED")
public class ReadBenchmark {
    @Param({"system-call", "user-mode"})
    public String path;

    private Counters counters;
    private Counts reading;

    @Setup
    public void open() {
        counters = path.equals("system-call")
                ? Counters.open("page-faults:u")
                : ScopedValue.where(KernelOverride.SUBSTITUTE, new StandInPmu())
                        .call(() -> Counters.open("instructions:u"));
        reading = counters.read();
        if (counters.readPath().isUserMode() == path.equals("system-call")) {
            throw new IllegalStateException(counters.readPath().toString());
        }
    }

    @TearDown
    public void close() {
        counters.close();
    }

    @Benchmark
    public Counts read() {
        return counters.readInto(reading);
    }
}
