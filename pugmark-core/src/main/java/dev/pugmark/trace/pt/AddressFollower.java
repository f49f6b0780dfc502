package dev.pugmark.trace.pt;

import dev.pugmark.trace.flow.Mark;

/** Reports the addresses that packets spell out, and so needs no code. */
final class AddressFollower implements Follower {
    private final Output out;
    private final boolean onlySyncPoints;

    AddressFollower(Output out, boolean onlySyncPoints) {
        this.out = out;
        this.onlySyncPoints = onlySyncPoints;
    }

    @Override
    public int branches(long bits, int count) {
        return 0;
    }

    @Override
    public void jump(long target) {
        report(Mark.ADDRESS, target, 0);
    }

    @Override
    public void enable(long address) {
        report(Mark.BEGIN, address, out.offset());
        report(Mark.ADDRESS, address, 0);
    }

    @Override
    public void disable(long target) {
        report(Mark.END, 0, 0);
    }

    @Override
    public void interrupt(long from, long to, boolean disables) {
        report(Mark.ADDRESS, from, 0);
        report(disables ? Mark.INTERRUPTED_END : Mark.INTERRUPT, from, to);
        if (!disables) {
            report(Mark.ADDRESS, to, 0);
        }
    }

    @Override
    public void arrive(long address, Packet reason) {
        if (reason != Packet.PSB) {
            report(Mark.ADDRESS, address, 0);
        }
    }

    @Override
    public void synchronize(long address, boolean isFirst) {
        out.mark(Mark.ADDRESS, address, 0);
    }

    @Override
    public void forget() {}

    private void report(Mark kind, long first, long second) {
        if (!onlySyncPoints) {
            out.mark(kind, first, second);
        }
    }
}
