package dev.pugmark.trace.flow;

import dev.pugmark.machine.state.Task;

/** What a recording says of the turns that threads took. A CPU's turns are numbered from 0. */
public interface SwitchRecords {
    SwitchRecords NONE = new SwitchRecords() {
        @Override
        public int turnAt(int cpu, long time) {
            return -1;
        }

        @Override
        public long endOfTurn(int cpu, int turn) {
            return Long.MAX_VALUE;
        }

        @Override
        public Task taskOfTurn(int cpu, int turn) {
            return Owner.NOBODY;
        }

        @Override
        public long offCpuUntil(int tid, long time) {
            return 0;
        }
    };

    /** -1 if the CPU has no switch records. */
    int turnAt(int cpu, long time);

    /** {@link Long#MAX_VALUE} for the last. */
    long endOfTurn(int cpu, int turn);

    /** Its id is -1 for a time in which only threads ran that were not recorded. */
    Task taskOfTurn(int cpu, int turn);

    /** All the time that a thread has spent switched out. */
    long offCpuUntil(int tid, long time);
}
