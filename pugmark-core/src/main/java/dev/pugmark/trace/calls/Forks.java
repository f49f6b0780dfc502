package dev.pugmark.trace.calls;

import dev.pugmark.trace.flow.Block;
import java.util.ArrayDeque;

/** The stacks of the latest system calls that may have been forks, from which a child takes its own. */
final class Forks {
    private static final int MOST_KEPT = 256;
    private static final int MOST_FRAMES = 256;

    /** The last frame stands for the system call. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Fork(int pid, CallFrame[] frames, boolean hasLostCallers) {}

    private final ArrayDeque<Fork> latest = new ArrayDeque<>();

    void add(CallStack parent, Block systemCall) {
        int count = Math.min(parent.depth(), MOST_FRAMES);
        CallFrame[] frames = parent.copyOfFrames(parent.depth() - count, 1);
        frames[count] = new CallFrame(parent.top().place)
                .from(systemCall.lastLocation(), systemCall.last, systemCall.end, true);
        if (latest.size() == MOST_KEPT) {
            latest.removeLast();
        }
        latest.addFirst(new Fork(parent.task().pid(), frames, parent.hasLostCallers || count < parent.depth()));
    }

    /** Fills the empty stack of a thread that starts in the kernel's code for new tasks, or just after a fork. */
    boolean inherit(CallStack child, Place start) {
        boolean isInKernel = start.role == Place.Role.STARTS_TASK;
        Returns returns = null;
        Fork best = null;
        int most = isInKernel ? 0 : Returns.CONTRADICTED;
        for (Fork fork : latest) {
            int depth = fork.frames.length - (isInKernel ? 0 : 1);
            if (fork.pid != child.task().pid() && (isInKernel || fork.frames[depth].returnAddress == start.address)) {
                returns = returns != null ? returns : Returns.after(child, start);
                int agreed = returns.agreement(fork.frames, depth);
                if (agreed > most) {
                    best = fork;
                    most = agreed;
                }
            }
        }
        if (best == null) {
            return false;
        }
        child.hasLostCallers = best.hasLostCallers;
        for (int i = 0; i < best.frames.length - 1; i++) {
            child.nextFrame(best.frames[i].place).from(best.frames[i]);
            child.push(FrameChange.INHERITED);
        }
        if (isInKernel) {
            child.nextFrame(start).from(best.frames[best.frames.length - 1]);
            child.push(FrameChange.PLAIN);
        }
        return true;
    }
}
