package dev.pugmark.trace.pt;

import dev.pugmark.base.text.Numbers;
import dev.pugmark.trace.flow.FlowBatch;
import dev.pugmark.trace.flow.Gap;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Trace;
import dev.pugmark.trace.flow.X86Blocks;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Decodes one chunk: it keeps the state that lies between packets, and tells a {@link Follower} what they mean. */
final class PtDecoder {
    private final PacketReader packets;
    private final Lookahead lookahead;
    private final PtConfig config;
    private final PtClock clock;
    private final Output out;
    private final Follower follower;
    private final SideEvents events;
    private final long start;
    private final long end;
    private final long traceSize;
    private final boolean keepsTime;

    private Packet previous = Packet.PAD;
    private long lastAddress;
    private boolean isEnabled;
    private boolean isFinished;
    private int busRatio;

    /** The packet that the next FUP belongs to; null if it is the source of an interrupt. */
    private @Nullable Packet fupOwner;

    private boolean isInterrupted;
    private long interruptedAt;
    private boolean isAborting;

    private long bits;
    private int bitCount;

    /** Of the TNT whose bits are left over. */
    private long bitsOffset;

    /** Decodes from the PSB at {@code start} to the first one at or after {@code end}. */
    PtDecoder(
            PtStream.Segment segment,
            long start,
            long end,
            PtStream.Setup setup,
            Function<Output, Follower> followers) {
        this.start = start;
        this.end = end;
        config = setup.config();
        keepsTime = setup.keepsTime();
        traceSize = segment.bytes().size();
        packets = new PacketReader(segment.bytes(), config, start, (int) Math.min(end - start, 1 << 16));
        lookahead = new Lookahead(packets);
        clock = new PtClock(config, segment.reference(), packets);
        out = new Output(packets, clock, setup.owners(), segment.bytes().origin(), setup.rewrites());
        out.noted = setup.depth() == Trace.Depth.PACKETS ? new NotedPackets() : null;
        events = new SideEvents(out);
        follower = followers.apply(out);
    }

    /** False once the chunk is finished. */
    boolean decode(FlowBatch batch) {
        out.batch = batch;
        follower.beginBatch();
        while (!batch.isFull() && !isFinished) {
            if (bitCount == 0) {
                walkAhead();
            }
            if (bitCount > 0) {
                resumeBits();
                continue;
            }
            Packet packet = packets.nextUnpadded();
            out.notePlace();
            if (out.noted != null && (packet != Packet.PSB || packets.offset() < end)) {
                note(packet);
            }
            if (packet == Packet.TNT_8 && !isInterrupted) {
                takeBits();
            } else if (packet == Packet.TIP) {
                tip();
            } else if (!takeTiming(packet)) {
                takeOther(packet);
            }
            previous = packet;
        }
        if (isFinished && out.noted != null) {
            out.noted.notes.deliver(batch);
        }
        return !isFinished;
    }

    private void walkAhead() {
        PathWalker walker = isEnabled && !isInterrupted && fupOwner == null && follower instanceof CodeFollower code
                ? code.walker()
                : null;
        if (walker != null) {
            walker.lastAddress = lastAddress;
            bitCount = walker.takePackets(packets, keepsTime);
            lastAddress = walker.lastAddress;
            bits = walker.bits;
            bitsOffset = out.offset();
        }
    }

    private void note(Packet packet) {
        // The PSB+ that ends a chunk is the next one's.
        if (out.noted != null && !isFinished) {
            out.noted.read(out.batch, packet, packets, out.offset(), lastAddress);
        }
    }

    private void takeBits() {
        bits = packets.payload;
        bitCount = follower.branches(bits, packets.extra);
        if (bitCount > 0) {
            bitsOffset = out.offset();
        }
    }

    private void resumeBits() {
        if (!follower.awaitsTip()) {
            bitCount = follower.branches(bits, bitCount);
            return;
        }
        Packet packet = packets.nextUnpadded();
        if (packet == Packet.TIP && packets.extra != 0) {
            note(packet);
            tip();
        } else if (packet == Packet.MODE_EXEC || packet == Packet.PIP || packet == Packet.VMCS) {
            note(packet);
            takeOther(packet);
        } else if (takeTiming(packet)) {
            note(packet);
        } else {
            packets.unread();
            bitCount = 0;
            if (packet != Packet.OVF && packet != Packet.END && packet != Packet.INVALID) {
                ((CodeFollower) follower).missDeferredTip(bitsOffset);
            }
        }
        previous = packet;
    }

    @SuppressWarnings("IfChainToSwitch") // Most packets come here, and the commonest is tested first.
    private boolean takeTiming(Packet packet) {
        if (!keepsTime) {
            return packet == Packet.CYC || packet == Packet.MTC || packet == Packet.TSC || packet == Packet.TMA;
        }
        if (packet == Packet.CYC) {
            clock.cyc(packets.payload, isEnabled);
        } else if (packet == Packet.MTC) {
            clock.mtc((int) packets.payload, previous == Packet.CYC);
        } else if (packet == Packet.TSC) {
            clock.tsc(packets.payload, previous == Packet.CYC);
        } else if (packet == Packet.TMA) {
            clock.tma(packets.payload, packets.extra);
        } else {
            return false;
        }
        out.clockMoved();
        return true;
    }

    private void takeOther(Packet packet) {
        switch (packet) {
            case TNT_8, TNT_64 -> {
                dropInterrupt(packet);
                takeBits();
            }
            case TIP_PGE -> enable();
            case TIP_PGD -> disable();
            case FUP -> fup();
            case PSB -> psb();
            case MODE_EXEC -> {
                setMode();
                // With event tracing, a change of the interrupt flag is a MODE.Exec with a FUP.
                fupOwner = fupOwner == null ? packet : fupOwner;
            }
            case MODE_TSX -> transaction();
            case PIP -> pageTables(true);
            case OVF -> overflow();
            case STOP -> stop();
            case CBR -> frequency();
            case PTW, EXSTOP, BEP, CFE, TRIG -> event(packet);
            case MWAIT, PWRE, EVD -> events.hold(packet, packets);
            case PWRX -> {
                events.hold(packet, packets);
                events.release(0);
            }
            case INVALID -> skipDamage("these bytes are no packet");
            case END -> finish();
            default -> {}
        }
    }

    private void pageTables(boolean wereSwitched) {
        follower.pageTables(wereSwitched);
        if (!isFinished) {
            out.space(packets.payload >> 1 << 5);
        }
    }

    /** 0 where the packet has none. */
    private long address() {
        if (packets.extra == 0) {
            return 0;
        }
        lastAddress = packets.expand(lastAddress);
        return lastAddress;
    }

    private void tip() {
        long target = address();
        fupOwner = null;
        isEnabled = true;
        if (packets.extra == 0) {
            isInterrupted = false;
            lose(Gap.Cause.DAMAGE, "a TIP has no address");
        } else if (isInterrupted) {
            isInterrupted = false;
            follower.interrupt(interruptedAt, target, false);
        } else {
            follower.jump(target);
        }
    }

    private void enable() {
        long address = address();
        dropInterrupt(Packet.TIP_PGE);
        if (follower.isRunning() && fupOwner != Packet.OVF) {
            lose(Gap.Cause.DAMAGE, "tracing is enabled a second time, so packets are missing");
        }
        fupOwner = null;
        isEnabled = true;
        events.release(0);
        follower.enable(address);
    }

    private void disable() {
        long target = address();
        fupOwner = null;
        isEnabled = false;
        if (isInterrupted) {
            isInterrupted = false;
            follower.interrupt(interruptedAt, target, true);
        } else {
            follower.disable(target);
        }
    }

    private void fup() {
        long address = address();
        Packet owner = fupOwner;
        fupOwner = null;
        dropInterrupt(Packet.FUP);
        if (packets.extra == 0) {
            return;
        }
        if (owner == Packet.OVF) {
            // By erratum APL12 there can be a FUP although tracing is off.
            isEnabled = !lookahead.findsEnable();
            if (isEnabled) {
                follower.enable(address);
            }
            return;
        }
        if (isAborting && config.has(Erratum.BRANCH_BEFORE_ABORT) && follower instanceof CodeFollower code) {
            code.distrustLastBranch(address);
        }
        if (owner != null && isEnabled && (!isAborting || follower.isRunning())) {
            follower.arrive(address, owner);
        }
        if (owner == null || isAborting) {
            isInterrupted = true;
            interruptedAt = address;
        }
        isAborting = false;
        if (owner != null) {
            events.release(address);
        }
    }

    /** A FUP that nothing owns must be followed by a TIP or a TIP.PGD. */
    private void dropInterrupt(Packet found) {
        if (isInterrupted && follower.isRunning()) {
            lose(
                    Gap.Cause.DAMAGE,
                    "expected a TIP after the FUP at 0x" + Long.toHexString(interruptedAt) + ", found a "
                            + found.title());
        }
        isInterrupted = false;
    }

    private void setMode() {
        long mode = packets.payload;
        follower.setMode((mode & 1) != 0 ? X86Blocks.BITS_64 : (mode & 2) != 0 ? X86Blocks.BITS_32 : X86Blocks.BITS_16);
    }

    private void transaction() {
        if (fupOwner == Packet.OVF) {
            return;
        }
        events.hold(Packet.MODE_TSX, packets);
        if (isEnabled) {
            fupOwner = Packet.MODE_TSX;
            isAborting = (packets.payload & 2) != 0;
        } else {
            events.release(0);
        }
    }

    private void event(Packet packet) {
        events.hold(packet, packets);
        if (packets.ownsFup) {
            fupOwner = packet;
        } else {
            events.release(packet == Packet.PTW ? follower.findWrite() : 0);
        }
    }

    private void frequency() {
        int ratio = (int) packets.payload & 0xff;
        clock.cbr(ratio);
        // Only the first chunk reports the ratio that it starts with.
        if (ratio != busRatio && (busRatio != 0 || start < PtStream.CHUNK_SIZE)) {
            events.hold(Packet.CBR, packets);
            events.release(0);
        }
        busRatio = ratio;
    }

    private void overflow() {
        events.release(0);
        lose(Gap.Cause.OVERFLOW, "the processor dropped packets");
        lastAddress = 0;
        isInterrupted = false;
        isAborting = false;
        isEnabled = false;
        fupOwner = Packet.OVF;
    }

    private void stop() {
        if (follower.isRunning()) {
            out.mark(Mark.END, 0, 0);
        }
        follower.forget();
        isEnabled = false;
    }

    private void psb() {
        long offset = packets.offset();
        isFinished = offset >= end;
        if (!isInterrupted) {
            fupOwner = null;
        }
        lastAddress = 0;
        long address = readStatus();
        if (address == -1) {
            return;
        }
        // By erratum BDM70 a PSB+ can have a FUP just before tracing is enabled.
        isEnabled = address != 0
                && (follower.isRunning() || follower instanceof AddressFollower || !lookahead.findsEnable());
        if (isEnabled) {
            follower.arrive(address, Packet.PSB);
            if (!isFinished) {
                follower.synchronize(address, offset == start);
            }
        } else if (follower.isRunning()) {
            lose(Gap.Cause.DAMAGE, "tracing is off at this PSB, but no packet ended it");
        }
    }

    /** Reads a PSB+ and returns the address in it: 0 if tracing is off, -1 if the PSB+ is not whole. */
    private long readStatus() {
        long address = 0;
        previous = Packet.PSB;
        while (true) {
            Packet packet = packets.nextUnpadded();
            note(packet);
            switch (packet) {
                case PSBEND -> {
                    return address;
                }
                case FUP -> address = address();
                case MODE_EXEC -> setMode();
                case CBR -> {
                    if (!isFinished) {
                        frequency();
                    }
                }
                // The PSB+ that ends a chunk is the next one's, which reports its time and its faults.
                case TSC, TMA, MTC, CYC -> {
                    if (!isFinished) {
                        takeTiming(packet);
                    }
                }
                case PIP -> pageTables(false);
                case MODE_TSX, VMCS, MNT -> {}
                default -> {
                    packets.unread();
                    if (packet != Packet.OVF && packet != Packet.END && !isFinished) {
                        skipDamage("a PSB+ is not finished: expected a PSBEND, found "
                                + (packet == Packet.INVALID ? "bytes that are no packet" : "a " + packet.title()));
                    }
                    return -1;
                }
            }
            previous = packet;
        }
    }

    private void skipDamage(String what) {
        long offset = out.offset();
        long from = packets.position();
        boolean isFound = packets.synchronize();
        out.gap(Gap.at(
                Gap.Cause.DAMAGE,
                offset,
                what + "; " + Numbers.count(packets.position() - from, "byte") + " skipped, to "
                        + (isFound ? "the next PSB" : "the end")));
        follower.forget();
        isInterrupted = false;
        isFinished = !isFound || packets.position() >= end;
    }

    private void finish() {
        isFinished = true;
        events.release(0);
        if (packets.position() < traceSize) {
            lose(Gap.Cause.DAMAGE, "the trace ends inside a packet");
        }
    }

    private void lose(Gap.Cause cause, String detail) {
        out.gap(Gap.at(cause, out.offset(), detail));
        follower.forget();
    }
}
