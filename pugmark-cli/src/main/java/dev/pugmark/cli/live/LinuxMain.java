package dev.pugmark.cli.live;

import dev.pugmark.cli.Main;
import dev.pugmark.linux.process.Inheritance;
import dev.pugmark.linux.sys.Libc;
import dev.pugmark.recording.perfdata.Feature;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** What the launcher starts on Linux: suits the process to the command, and then runs it. */
public final class LinuxMain {
    private static final String RESTARTED = "pugmark.optimising";
    private static final long LARGE_RECORDING = 300L << 20;
    /** Counting branch stacks is one small loop, which the quick compiler does nearly as well. */
    private static final long LARGE_FOR_COUNTING = 2L << 30;

    private static final long LARGE_TRACE = 32L << 20;
    private static final int TRACE_COMPRESSION = 16;
    private static final int FEATURE_BITS = 72;
    private static final Set<String> READERS = Set.of("report", "script", "annotate", "view", "export", "sql", "flow");

    private LinuxMain() {}

    public static void main(String[] args) {
        List<String> words = List.of(args);
        if (!Boolean.getBoolean(RESTARTED) && repaysOptimising(words)) {
            // A JVM that began without that compiler cannot gain it. It is only for the inner loops: compiling what is
            // merely warm would take a core from the decoder.
            Inheritance.restart(List.of(
                    "-D" + RESTARTED + "=true",
                    "-XX:TieredStopAtLevel=4",
                    "-XX:Tier4InvocationThreshold=150000",
                    "-XX:Tier4MinInvocationThreshold=20000",
                    "-XX:Tier4CompileThreshold=300000",
                    "-XX:Tier4BackEdgeThreshold=600000"));
        }
        Main.runAndExit(words, new PrivateMask());
    }

    /** No lambda, since the AOT cache would not hold it. */
    private static final class PrivateMask implements Runnable {
        @Override
        public void run() {
            Libc.invoke("umask", 0b000_111_111);
        }
    }

    /** This only glances at the words, as parsing them twice would cost more than a wrong answer does. */
    static boolean repaysOptimising(List<String> words) {
        if (words.isEmpty() || !READERS.contains(words.getFirst())) {
            return false;
        }
        String input = "perf.data";
        boolean onlyCounts = false;
        Set<String> flags = new HashSet<>();
        for (int i = 0; i < words.size(); i++) {
            String[] word = words.get(i).split("=", 2);
            flags.add(word[0]);
            onlyCounts |= Set.of("llvm-sample", "bolt", "autofdo").contains(word[word.length - 1]);
            if (Set.of("-i", "--input", "--pt", "--arm-snapshot").contains(word[0])) {
                input = word.length > 1 ? word[1] : words.get(Math.min(i + 1, words.size() - 1));
            }
        }
        boolean isTrace = !Collections.disjoint(
                flags, Set.of("flow", "--itrace", "--call-trace", "--call-ret-trace", "--insn-trace"));
        // Inferring a kernel's patches does not repay it, and nor does the decoder alone.
        boolean gainsLittle = ((flags.contains("--vmlinux") || flags.contains("-k")) && !flags.contains("--kcore"))
                || flags.contains("count")
                || words.contains("--format=count");
        File file = new File(input);
        long size = file.length();
        for (File part : Objects.requireNonNullElse(file.listFiles(), new File[0])) {
            size = Math.max(size, part.length());
        }
        // A pipe does not tell its size.
        boolean isLongTrace = size == 0
                || size * (input.endsWith(".zst") || input.endsWith(".xz") ? TRACE_COMPRESSION : 1) > LARGE_TRACE;
        return size > (onlyCounts ? LARGE_FOR_COUNTING : LARGE_RECORDING)
                || (!gainsLittle && isLongTrace && (isTrace || (size > 0 && announcesTrace(file))));
    }

    /** By the header of a plain, little-endian recording. */
    private static boolean announcesTrace(File file) {
        try (InputStream in = new FileInputStream(file.isDirectory() ? new File(file, "data") : file)) {
            byte[] header = in.readNBytes(FEATURE_BITS + Long.BYTES);
            return header.length == FEATURE_BITS + Long.BYTES
                    && header[0] == 'P'
                    && (header[FEATURE_BITS + Feature.AUXTRACE / 8] & (1 << (Feature.AUXTRACE % 8))) != 0;
        } catch (IOException e) {
            return false; // The command will say why.
        }
    }
}
