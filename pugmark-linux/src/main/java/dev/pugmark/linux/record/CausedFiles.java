package dev.pugmark.linux.record;

import static java.util.Objects.requireNonNull;

import dev.pugmark.linux.host.KernelFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** Tells which files of one process are there only because of our switches, and removes them. */
final class CausedFiles {
    /** Any option that fills V8's log, which is then the user's. */
    private static final Pattern LOG_REQUEST = Pattern.compile("--(prof|log|trace[-_](ic|maps))(?![a-z])|--logfile");

    private final int pid;
    private final Pattern log;
    private final List<RuntimeSwitch> switches;
    private final Set<RuntimeSwitch> running = Collections.newSetFromMap(new IdentityHashMap<>());
    private final Set<String> risksTaken;
    private final Set<Path> folders = new HashSet<>();
    /** Its arguments and environment; those of our command until they have been read. */
    private String words;

    private boolean hasOwnWords;
    private boolean mayHaveNewLog;

    CausedFiles(int pid, int ownPid, RecordOptions options) {
        this.pid = pid;
        log = Pattern.compile("isolate-0x\\p{XDigit}+-" + ownPid + "-v8\\.log");
        switches = options.runtimeSwitches;
        risksTaken = options.risksTaken;
        words = String.join(" ", options.command) + " " + String.join(" ", options.environment.values());
        if (!switches.isEmpty()) {
            readWords();
        }
    }

    /** Whether a mapping shows that its process runs on a runtime that we have made write files. */
    static boolean isOfRuntime(String path, RecordOptions options) {
        return options.runtimeSwitches.stream().anyMatch(each -> isOf(each, path));
    }

    void mapped(String path) {
        for (RuntimeSwitch each : switches) {
            if (isOf(each, path) && running.add(each)) {
                readWords();
            }
        }
        mayHaveNewLog |= running.contains(RuntimeSwitch.NODE);
    }

    /** The start of its map tells the runtime of a program with another name. */
    void sawMap(String start) {
        if (switches.contains(RuntimeSwitch.NODE)
                && start.contains(requireNonNull(RuntimeSwitch.NODE.files()).mapText())) {
            running.add(RuntimeSwitch.NODE);
            mayHaveNewLog = true;
        }
    }

    /** By what its map shows, or without one by what it has mapped. */
    boolean isCausedBy(RuntimeSwitch cause, String map) {
        RuntimeSwitch.Products files = cause.files();
        return files != null
                && switches.contains(cause)
                && (map.isEmpty() ? running.contains(cause) : map.contains(files.mapText()))
                && !files.request().matcher(words).find();
    }

    /** Notes how our switches may have made it fail, given the map that it wrote. */
    void noteRisks(String map) {
        if (!map.isEmpty() && isCausedBy(RuntimeSwitch.PYTHON, map)) {
            risksTaken.add(RuntimeSwitch.PYTHON.risk());
        } else if (map.isEmpty() && isCausedBy(RuntimeSwitch.NODE, map)) {
            risksTaken.add(RuntimeSwitch.NODE.risk());
        }
    }

    boolean causedMap(String map) {
        return switches.stream().anyMatch(each -> isCausedBy(each, map));
    }

    /**
     * With a map, V8 opens a log for each thread in the program's own folder, and no option that is allowed in the
     * environment prevents that. The program must not find it there, so it goes at once. Call it after new mappings.
     */
    void removeLogs() {
        if (!mayHaveNewLog || LOG_REQUEST.matcher(words).find()) {
            return;
        }
        mayHaveNewLog = false;
        // By its descriptors, since it may have changed its folder since.
        Path descriptors = Path.of("/proc/" + pid + "/fd");
        for (String descriptor : KernelFiles.names(descriptors)) {
            try {
                Path file = Files.readSymbolicLink(descriptors.resolve(descriptor));
                if (file.isAbsolute()
                        && log.matcher(String.valueOf(file.getFileName())).matches()) {
                    Files.delete(Path.of("/proc/" + pid + "/root" + file));
                }
            } catch (IOException | InvalidPathException e) {
                // It has closed the descriptor, or ended.
            }
        }
        try {
            folders.add(Files.readSymbolicLink(Path.of("/proc/" + pid + "/cwd")));
        } catch (IOException e) {
            folders.add(Path.of(""));
        }
    }

    /** Removes the logs that were made after the last look at the process. */
    void removeLastLogs() {
        removeLogs();
        for (Path folder : folders) {
            for (String name : KernelFiles.names(folder.toAbsolutePath())) {
                if (name.startsWith("isolate-") && log.matcher(name).matches()) {
                    remove(folder.resolve(name).toString());
                }
            }
        }
    }

    static void remove(String path) {
        try {
            Files.deleteIfExists(Path.of(path));
        } catch (IOException | InvalidPathException e) {
            return; // The process has become another user, whose file it is.
        }
    }

    private static boolean isOf(RuntimeSwitch runtime, String path) {
        return runtime.files() != null
                && runtime.files().mapping().matcher(path).find();
    }

    private void readWords() {
        String own = KernelFiles.text("/proc/" + pid + "/cmdline");
        if (!own.isEmpty()) {
            words = (hasOwnWords ? words : "")
                    + (own + KernelFiles.text("/proc/" + pid + "/environ")).replace('\0', ' ');
            hasOwnWords = true;
        }
    }
}
