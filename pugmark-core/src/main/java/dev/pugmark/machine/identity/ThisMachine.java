package dev.pugmark.machine.identity;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.base.bytes.FileStamp;
import dev.pugmark.base.bytes.Lazy;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Machines;
import dev.pugmark.binary.elf.Notes;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.perfdata.Features;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** What the running system shows of itself in plain files. Where it has none, as off Linux, all answers are null. */
public final class ThisMachine {
    public static final String KALLSYMS = "/proc/kallsyms";

    private static final Lazy<Optional<RunningSystem>> SYSTEM =
            Lazy.kept(() -> ServiceLoader.load(RunningSystem.class, ThisMachine.class.getClassLoader())
                    .findFirst());

    private static final Lazy<Long> EVENT_CLOCK_LEAD = Lazy.kept(() -> eventClock() - System.nanoTime());

    private static @Nullable ElfFile narrowVdso;

    private ThisMachine() {}

    /** Whether a recording's header names this host and kernel release. */
    public static boolean isNamedIn(Features features) {
        String host = features.text(Feature.HOSTNAME);
        return host != null
                && host.equals(line("/proc/sys/kernel/hostname"))
                && Objects.equals(features.text(Feature.OSRELEASE), line("/proc/sys/kernel/osrelease"));
    }

    public static @Nullable BuildId kernelBuildId() {
        byte[] notes = read("/sys/kernel/notes");
        return notes == null ? null : Notes.buildId(Bytes.copyOf(notes, ByteOrder.nativeOrder(), "/sys/kernel/notes"));
    }

    /** The kernel maps the same vDSO into this process as into any other of its word size. */
    public static @Nullable ElfFile vdso() {
        return vdsoOf("self");
    }

    /** That of 32-bit processes under this kernel. It is read from the first such process that is still there to be asked. */
    public static synchronized @Nullable ElfFile narrowVdso(int pid) {
        if (narrowVdso == null) {
            ElfFile found = vdsoOf(Integer.toString(pid));
            narrowVdso = found != null && found.wordSize() == Integer.BYTES && found.machine() != Machines.X86_64
                    ? found
                    : null;
        }
        return narrowVdso;
    }

    private static @Nullable ElfFile vdsoOf(String process) {
        byte[] maps = read("/proc/" + process + "/maps");
        for (String line : maps == null
                ? List.<String>of()
                : new String(maps, ISO_8859_1).lines().toList()) {
            if (line.endsWith(" [vdso]")) {
                long start = Long.parseUnsignedLong(line.substring(0, line.indexOf('-')), 16);
                long end = Long.parseUnsignedLong(line.substring(line.indexOf('-') + 1, line.indexOf(' ')), 16);
                try (FileChannel memory = FileChannel.open(Path.of("/proc", process, "mem"))) {
                    ByteBuffer copy = ByteBuffer.allocateDirect((int) (end - start));
                    memory.read(copy, start);
                    return new ElfFile(MappedFile.of(Bytes.of(copy.flip(), ByteOrder.nativeOrder(), "[vdso]", 0)));
                } catch (IOException | DamagedInputException e) {
                    return null;
                }
            }
        }
        return null;
    }

    /** Reads as much as it can of a process's memory, without stopping it: nothing if it has ended, or is not ours. */
    public static void readMemory(int pid, long address, ByteBuffer into) {
        try (FileChannel memory = FileChannel.open(Path.of("/proc/" + pid + "/mem"))) {
            memory.read(into, Math.max(0, address));
        } catch (IOException e) {
            into.position(0);
        }
    }

    /** When a process started, at the earliest, on the clock of {@link FileStamp}; 0 if there is none. */
    public static long startOf(int pid) {
        String stat = line("/proc/" + pid + "/stat");
        String uptime = line("/proc/uptime");
        if (stat == null || uptime == null || stat.isEmpty()) {
            return 0;
        }
        long now = Long.parseLong(uptime.substring(0, uptime.indexOf(' ')).replace(".", ""));
        return FileStamp.now() - (now + 2) * TaskStat.TICK_NANOS + new TaskStat(stat).nanos(TaskStat.START_TIME);
    }

    /** A process's id as it sees it, which differs in a container. */
    public static int ownIdOf(int pid) {
        String ids = field(line("/proc/" + pid + "/status"), "\nNSpid:");
        return ids.isEmpty() ? pid : Integer.parseInt(ids.substring(ids.lastIndexOf('\t') + 1));
    }

    public static boolean hasMapped(int pid, String file) {
        return Objects.toString(line("/proc/" + pid + "/maps"), "").contains(file);
    }

    /** 0 if it is not known. */
    static long generationOf(String path) {
        return SYSTEM.get().isPresent() ? SYSTEM.get().get().generationOf(path) : 0;
    }

    /** The present on the events' clock, or else an earlier time: the scheduler's, which lacks what was stolen. */
    static long eventClock() {
        long exact = SYSTEM.get().isPresent() ? SYSTEM.get().get().eventClock() : 0;
        String millis = exact != 0 ? "" : field(line("/proc/thread-self/sched"), "\nse.exec_start");
        return exact != 0 ? exact : millis.isEmpty() ? System.nanoTime() : Long.parseLong(millis.replaceAll("\\D", ""));
    }

    /** How long ago a time on the events' clock was. */
    public static long ageOf(long eventTime) {
        return System.nanoTime() + EVENT_CLOCK_LEAD.get() - eventTime;
    }

    /** The rest of the line after {@code key}. */
    private static String field(@Nullable String text, String key) {
        int at = text == null ? -1 : text.indexOf(key);
        return text == null || at < 0
                ? ""
                : text.substring(at + key.length())
                        .lines()
                        .findFirst()
                        .orElse("")
                        .strip();
    }

    private static @Nullable String line(String path) {
        byte[] content = read(path);
        return content == null ? null : new String(content, UTF_8).strip();
    }

    private static byte @Nullable [] read(String path) {
        // A sysctl gives its value only to the first read, so that must be a large one.
        try (InputStream in = Files.newInputStream(Path.of(path))) {
            return in.readAllBytes();
        } catch (IOException e) {
            return null;
        }
    }
}
