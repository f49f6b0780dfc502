package dev.pugmark.bench;

import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.ParallelFlow;
import dev.pugmark.recording.perfdata.Bare;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.trace.coresight.Snapshot;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.GivenImage;
import dev.pugmark.trace.flow.Trace;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Intel PT beside libipt and perf, and CoreSight beside OpenCSD. */
final class TraceSuite {
    private static final String SOURCES = "pugmark-bench/src/main/c/";

    private final Bench bench;
    private final Table table = Table.ofRatios();

    TraceSuite(Bench bench) {
        this.bench = bench;
    }

    void run() {
        Path libipt = bench.compile(SOURCES + "libipt-count.c", "-O2 -lipt");
        besideLibipt("PT, 1.04 billion instructions", LongTrace.ofPt(bench, 16), libipt, 10);
        besideLibipt("PT, 366 million with MTC and CYC", LongTrace.ofTimedPt(bench, 4000), libipt, 6);
        LongTrace compiler = CompilerTrace.of(bench, 12);
        besideLibipt(
                "PT, " + compiler.instructions() / 1_000_000 + " million of GCC's cc1",
                compiler,
                libipt,
                Table.NO_GOAL);
        besidePerf("script --itrace=b -F ip,addr", "script --itrace=b -F ip,addr", "perf", 4);
        besidePerf("report --stdio", "report --stdio --itrace=i100i", "perf's sampled `--itrace=i100i`", 4);
        besideOpenCsd();
        inferKernel();
    }

    private void besideLibipt(String title, LongTrace trace, Path libipt, double goal) {
        List<String> peer =
                new ArrayList<>(List.of(libipt.toString(), trace.path().toString()));
        peer.addAll(List.of(trace.image().split("[:@]", -1)));
        trace.check(bench.output(trace.countCommand(bench)));
        trace.check(bench.output(peer));
        List<Race.Time> whole = bench.race(List.of(trace.countCommand(bench), peer));
        table.ratio(title + ": `flow --format count`", whole.get(0), "libipt", whole.get(1), goal);
        decode(trace, 1);
        decode(trace, 2);
        double[][] seconds = new double[2][bench.rounds()];
        for (int round = 0; round < bench.rounds(); round++) {
            seconds[0][round] = decode(trace, 1);
            seconds[1][round] = decode(trace, 2);
        }
        table.ratio("The warm decoder, one thread", Race.Time.of(seconds[0]), "libipt", whole.get(1), 2);
        table.ratio(
                "The warm decoder, two threads", Race.Time.of(seconds[1]), "one thread", Race.Time.of(seconds[0]), 1.7);
    }

    private static double decode(LongTrace trace, int jobs) {
        long start = System.nanoTime();
        Trace raw = new OpenRecording(
                        Input.of(trace.path(), Bare.PtPackets.of(null)),
                        AnalysisOptions.defaults().withCode(List.of(GivenImage.parse(trace.image()))))
                .trace()
                .open(Trace.Depth.COUNT);
        try (Flow flow = new ParallelFlow(raw, jobs)) {
            trace.check(Long.toString(flow.countInstructions()));
        }
        return (double) (System.nanoTime() - start) / 1e9;
    }

    private void besidePerf(String ours, String theirs, String peerName, double goal) {
        Path folder = bench.corpus().resolve("intel-pt-bench");
        Object[] input = {"-i", folder.resolve("perf.data"), "--symfs", folder};
        List<Race.Time> times =
                bench.race(List.of(bench.pugmark(ours, input), Bench.command(bench.newPerf(), theirs, input)));
        table.ratio("PT, 64.7 million: `" + ours + "`", times.get(0), peerName, times.get(1), goal);
    }

    private void besideOpenCsd() {
        LongTrace trace = LongTrace.ofEtm(bench, 32);
        Path program = bench.compile(SOURCES + "opencsd-count.c", "-O2 -lopencsd_c_api");
        LongTrace once = LongTrace.ofEtm(bench, 1);
        once.check(bench.output(openCsd(program, once)));
        trace.check(bench.output(trace.countCommand(bench)));
        List<Race.Time> times = bench.race(List.of(trace.countCommand(bench), openCsd(program, trace)));
        table.ratio("ETMv4, 243 million: `flow --format count`", times.get(0), "OpenCSD", times.get(1), 30);
    }

    /** The registers are those of the one trace unit that wrote anything. */
    private static List<String> openCsd(Path program, LongTrace trace) {
        List<String> command = new ArrayList<>(
                List.of(program.toString(), trace.packets().toString(), "12", "1", "28000ea1", "4100f403", "488"));
        for (Snapshot.Dump dump : Snapshot.read(trace.path()).dumps()) {
            if (dump.core() == 0) {
                command.addAll(List.of(dump.file().toString(), Long.toHexString(dump.address())));
            }
        }
        return command;
    }

    /** No other decoder can do this, so the peer is ourselves with the live text. */
    private void inferKernel() {
        Path kernel = bench.corpus().resolve("kernel-syscall");
        Path mixed = kernel.resolve("mixed");
        LongTrace.repeat(kernel.resolve("vmlinux.zst"), 1, bench.scratch().resolve("vmlinux"));
        String flow = "flow --format ip --strict -i";
        Path data = mixed.resolve("perf.data");
        List<Race.Time> times = bench.race(List.of(
                bench.pugmark(flow, data, "--symfs", mixed, "--vmlinux", "vmlinux"),
                bench.pugmark(flow, data, "--symfs", mixed, "--kcore", mixed.resolve("kcore.zst"))));
        table.row(
                "PT, 1.75 million through a kernel: `flow --format ip --vmlinux`",
                times.get(0).toString(),
                "our `--kcore`, " + times.get(1),
                Table.number(times.get(1).median() / times.get(0).median()),
                Table.atMost(times.get(0).median(), 3, " s"));
    }
}
