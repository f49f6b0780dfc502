package dev.pugmark.e2e.kernel;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.dec.ByteArrayCodeReader;
import com.github.icedland.iced.x86.dec.Decoder;
import dev.pugmark.testkit.PtPackets;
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
import java.util.stream.Collectors;

/** The instructions in QEMU's log, and the Intel PT packets that a processor would write for them. iced-x86 reads the code. */
final class LoggedRun {
    private static final int PSB_PERIOD = 4096;
    private static final int RETURN_STACK = 64;
    private static final long KASLR_STEP = 1 << 21;

    private final LongArrayList addresses = new LongArrayList();
    /** For the index of a handler's first instruction, the one that was interrupted. */
    private final Map<Integer, Long> interrupts = new HashMap<>();

    private final PtPackets packets = new PtPackets();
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

    Set<Long> kernelPages() {
        return addresses
                .longStream()
                .filter(address -> address < 0)
                .map(address -> address & -4096)
                .boxed()
                .collect(Collectors.toSet());
    }

    void write(NavigableMap<Long, byte[]> memory, boolean defersTips, Path trace, Path truth) throws IOException {
        Map<Long, Instruction> known = new HashMap<>();
        StringBuilder list = new StringBuilder();
        packets.sync(0).enable(addresses.getLong(0));
        int lastSync = 0;
        for (int i = 0; i < addresses.size() - 1; i++) {
            long address = addresses.getLong(i);
            if (packets.size() - lastSync > PSB_PERIOD) {
                lastSync = flush().sync(address).size();
                returns.clear();
            }
            list.append(Long.toHexString(address)).append('\n');
            Long interrupted = interrupts.get(i + 1);
            encode(
                    known.computeIfAbsent(address, _ -> decode(memory, address)),
                    defersTips,
                    interrupted == null ? addresses.getLong(i + 1) : interrupted);
            if (interrupted != null) {
                flush().fup(interrupted).tip(addresses.getLong(i + 1));
            }
        }
        Files.write(trace, flush().stopAt(addresses.topLong()).toBytes());
        Files.writeString(truth, list);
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
        } else if (instruction.getMnemonic() == Mnemonic.MOV && instruction.getOp0Register() == Register.CR3) {
            flush().raw("0243").number(0x100, 6);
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

    private static Instruction decode(NavigableMap<Long, byte[]> memory, long address) {
        Map.Entry<Long, byte[]> part = memory.floorEntry(address);
        int at = (int) (address - part.getKey());
        return new Decoder(64, new ByteArrayCodeReader(Arrays.copyOfRange(part.getValue(), at, at + 15)), address)
                .decode();
    }
}
