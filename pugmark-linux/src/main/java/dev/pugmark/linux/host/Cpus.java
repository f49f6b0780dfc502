package dev.pugmark.linux.host;

import dev.pugmark.PugmarkException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Lists of CPUs, written as the kernel does: {@code 0-3,8}. */
public final class Cpus {
    private static final int MOST = 1 << 16;

    private Cpus() {}

    public static List<Integer> online() {
        List<Integer> cpus = parse(KernelFiles.text("/sys/devices/system/cpu/online"));
        return cpus.isEmpty() ? fromProcStat() : cpus;
    }

    /** The number of CPUs that the machine has, online or not. */
    public static int present() {
        List<Integer> cpus = parse(KernelFiles.text("/sys/devices/system/cpu/present"));
        return (cpus.isEmpty() ? online() : cpus).getLast() + 1;
    }

    /** The user's choice, which must be online. */
    public static List<Integer> chosen(String list) {
        List<Integer> cpus = parse(list);
        List<Integer> online = online();
        if (cpus.isEmpty() || !online.containsAll(cpus)) {
            throw new PugmarkException("not all of the CPUs '" + list + "' are online; choose among " + online);
        }
        return cpus;
    }

    public static List<Integer> parse(String list) {
        Set<Integer> cpus = new TreeSet<>();
        for (String range : list.isEmpty() ? new String[0] : list.split(",", -1)) {
            int dash = range.indexOf('-');
            int first = number(dash < 0 ? range : range.substring(0, dash), list);
            int last = number(range.substring(dash + 1), list);
            if (last < first) {
                throw notAList(list);
            }
            for (int cpu = first; cpu <= last; cpu++) {
                cpus.add(cpu);
            }
        }
        return List.copyOf(cpus);
    }

    private static int number(String text, String list) {
        try {
            int cpu = Integer.parseInt(text.strip());
            if (cpu >= 0 && cpu < MOST) {
                return cpu;
            }
        } catch (NumberFormatException e) {
            throw notAList(list);
        }
        throw notAList(list);
    }

    private static PugmarkException notAList(String list) {
        return new PugmarkException("'" + list + "' is not a list of CPUs; write one like 0-3,8");
    }

    /** Some containers have no /sys. */
    private static List<Integer> fromProcStat() {
        List<Integer> cpus = new ArrayList<>();
        for (String line : KernelFiles.text("/proc/stat").split("\n", -1)) {
            if (line.startsWith("cpu") && Character.isDigit(line.charAt(3))) {
                cpus.add(Integer.valueOf(line.substring(3, line.indexOf(' '))));
            }
        }
        if (cpus.isEmpty()) {
            throw new PugmarkException("cannot list the CPUs: neither /sys nor /proc is mounted");
        }
        return cpus;
    }
}
