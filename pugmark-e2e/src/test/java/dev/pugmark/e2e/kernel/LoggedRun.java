package dev.pugmark.e2e.kernel;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.dec.ByteArrayCodeReader;
import com.github.icedland.iced.x86.dec.Decoder;
import dev.pugmark.testkit.PtPackets;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;

/** The instructions in QEMU's log, and the Intel PT packets that a processor would write for them. iced-x86 reads the code. */
final class LoggedRun {
    static final long START = 2_000_000_000L;

    private static final int PSB_PERIOD = 4096;
    private static final int RETURN_STACK = 64;
    private static final long KASLR_STEP = 1 << 21;

    private final LongArrayList addresses = new LongArrayList();
    /** For the index of a handler's first instruction, the one that was interrupted. */
    private final Map<Integer, Long> interrupts = new HashMap<>();

    /** For the index of an instruction that writes CR3, the value. */
    private final NavigableMap<Integer, Long> pageTables = new TreeMap<>();

    private PtPackets packets = new PtPackets();
    private final Long2ObjectOpenHashMap<Instruction> known = new Long2ObjectOpenHashMap<>();
    private final StringBuilder bits = new StringBuilder();
    private final List<Long> deferred = new ArrayList<>();
    private final Deque<Long> returns = new ArrayDeque<>();

    LoggedRun(Path log, long begin, long end) throws IOException {
        try (BufferedReader lines = Files.newBufferedReader(log)) {
            for (String line; (line = lines.readLine()) != null; ) {
                if (line.startsWith("Trace")) {
                    int at = line.indexOf('/') + 1;
                    long address = Long.parseUnsignedLong(line, at, at + 16, 16);
                    // A string instruction is logged at each repeat.
                    if (addresses.isEmpty() ? address == begin : address != addresses.topLong()) {
                        addresses.add(address);
                    }
                    if (address == end && !addresses.isEmpty()) {
                        return;
                    }
                } else if (line.contains(" v=") && line.contains(" i=0 ") && !addresses.isEmpty()) {
                    int at = line.indexOf(" pc=") + 4;
                    long address = Long.parseUnsignedLong(line, at, at + 16, 16);
                    if (address == addresses.topLong()) {
                        addresses.popLong();
                    }
                    interrupts.putIfAbsent(addresses.size(), address);
                } else if (line.startsWith("CR3 update: CR3=")) {
                    pageTables.put(addresses.size() - 1, Long.parseUnsignedLong(line.substring(16), 16));
                } else if ((line.startsWith("Stopped execution") || line.startsWith("cpu_io_recompile"))
                        && !addresses.isEmpty()) {
                    addresses.popLong();
                }
            }
        }
        throw new AssertionError("the log ends before the workload");
    }

    /** The first kernel address after user code that KASLR could have made of a link address. */
    long firstEntryLike(long linked) {
        for (int i = 1; ; i++) {
            if (addresses.getLong(i - 1) > 0
                    && addresses.getLong(i) < 0
                    && (addresses.getLong(i) - linked) % KASLR_STEP == 0) {
                return addresses.getLong(i);
            }
        }
    }

    /** The last did not run. */
    long[] addresses() {
        return addresses.toLongArray();
    }

    /** A program's log does not tell its faults, but only a fault leads away from an instruction that is no branch. */
    void findFaults(NavigableMap<Long, byte[]> memory) {
        for (int i = 0; i < addresses.size() - 1; i++) {
            Instruction instruction = decode(memory, addresses.getLong(i));
            if (instruction.getFlowControl() == FlowControl.NEXT
                    && addresses.getLong(i + 1) != instruction.getNextIP()) {
                interrupts.put(i, addresses.removeLong(i));
            }
        }
    }

    Set<Long> kernelPages() {
        return addresses
                .longStream()
                .filter(address -> address < 0)
                .map(address -> address & -4096)
                .boxed()
                .collect(Collectors.toSet());
    }

    void write(NavigableMap<Long, byte[]> memory, boolean defersTips, Path trace, Path truth) throws IOException {
        StringBuilder list = new StringBuilder();
        for (int i = 0; i < addresses.size() - 1; i++) {
            list.append(Long.toHexString(addresses.getLong(i))).append('\n');
        }
        Files.write(trace, encode(memory, new Style(defersTips, 0, false, _ -> true)));
        Files.writeString(truth, list);
    }

    /**
     * @param timePeriod the instructions between time stamps, besides those at each PSB; 0 for no times. Instruction
     *     {@code i} runs at {@code START + i}
     */
    record Style(boolean defersTips, int timePeriod, boolean tellsPageTables, IntPredicate isTraced) {}

    byte[] encode(NavigableMap<Long, byte[]> memory, Style style) {
        packets = new PtPackets();
        sync(0, 0, style);
        boolean isOn = false;
        int lastSync = 0;
        for (int i = 0; i < addresses.size() - 1; i++) {
            long address = addresses.getLong(i);
            long next = addresses.getLong(i + 1);
            if (!style.isTraced.test(i)) {
                continue;
            } else if (!isOn) {
                stamp(i, style).enable(address);
            }
            if (packets.size() - lastSync > PSB_PERIOD) {
                lastSync = sync(address, i, style).size();
            } else if (style.timePeriod > 0 && i % style.timePeriod == 0) {
                stamp(i, style);
            }
            Long interrupted = interrupts.get(i + 1);
            Instruction instruction = decode(memory, address);
            long target = interrupted == null ? next : interrupted;
            // The log of a program alone has nothing of the kernel.
            boolean skipsKernel = next >= 0 && (interrupted != null || instruction.getMnemonic() == Mnemonic.SYSCALL);
            isOn = style.isTraced.test(i + 1) && !skipsKernel;
            boolean leaves = instruction.getMnemonic() == Mnemonic.SYSCALL
                    ? !isOn
                    : address < 0 && target >= 0 && (interrupted == null ? !isOn : !style.isTraced.test(0));
            if (leaves) {
                stamp(i, style).disable(0);
                isOn = false;
                continue;
            } else if (instruction.getMnemonic() == Mnemonic.MOV && instruction.getOp0Register() == Register.CR3) {
                flush();
                pageTables(style.tellsPageTables ? pageTables.getOrDefault(i, 0L) : 0x1000);
            } else {
                encode(instruction, style.defersTips, target);
            }
            if (!isOn) {
                stamp(i, style).stopAt(target);
            } else if (interrupted != null) {
                flush().fup(interrupted).tip(next);
            }
        }
        return (isOn ? flush().stopAt(addresses.topLong()) : flush()).toBytes();
    }

    private PtPackets stamp(int index, Style style) {
        return style.timePeriod > 0 ? flush().tsc(START + index) : flush();
    }

    private PtPackets sync(long address, int index, Style style) {
        flush().psb().mode(64);
        returns.clear();
        if (style.timePeriod > 0) {
            packets.tsc(START + index);
        }
        if (style.tellsPageTables && pageTables.lowerEntry(index) != null) {
            pageTables(pageTables.lowerEntry(index).getValue());
        }
        return (address == 0 ? packets : packets.fup(address)).psbEnd();
    }

    private void pageTables(long cr3) {
        packets.raw("0243").number(cr3 >>> 5 << 1, 6);
    }

    private void encode(Instruction instruction, boolean defersTips, long next) {
        if (instruction.isCallNear() || instruction.isCallNearIndirect()) {
            if (next != instruction.getNextIP()) {
                returns.push(instruction.getNextIP());
            }
            if (returns.size() > RETURN_STACK) {
                returns.removeLast();
            }
        }
        int flow = instruction.getFlowControl();
        if (flow == FlowControl.CONDITIONAL_BRANCH) {
            bit(next != instruction.getNextIP());
        } else if (instruction.getCode() == Code.RETNQ) {
            if (Long.valueOf(next).equals(returns.poll())) {
                bit(true);
            } else {
                returns.clear();
                flush().tip(next);
            }
        } else if (defersTips
                && !bits.isEmpty()
                && (instruction.isCallNearIndirect() || instruction.isJmpNearIndirect())) {
            deferred.add(next);
        } else if (flow != FlowControl.NEXT
                && flow != FlowControl.EXCEPTION
                && flow != FlowControl.UNCONDITIONAL_BRANCH
                && !instruction.isCallNear()) {
            flush().tip(next);
        }
    }

    private void bit(boolean isTaken) {
        if (bits.append(isTaken ? 'T' : 'N').length() == 6) {
            flush();
        }
    }

    private PtPackets flush() {
        if (!bits.isEmpty()) {
            packets.tnt(bits.toString());
            bits.setLength(0);
            deferred.forEach(packets::tip);
            deferred.clear();
        }
        return packets;
    }

    private Instruction decode(NavigableMap<Long, byte[]> memory, long address) {
        return known.computeIfAbsent(address, _ -> read(memory, address));
    }

    private static Instruction read(NavigableMap<Long, byte[]> memory, long address) {
        Map.Entry<Long, byte[]> part = memory.floorEntry(address);
        int at = (int) (address - part.getKey());
        return new Decoder(64, new ByteArrayCodeReader(Arrays.copyOfRange(part.getValue(), at, at + 15)), address)
                .decode();
    }
}
