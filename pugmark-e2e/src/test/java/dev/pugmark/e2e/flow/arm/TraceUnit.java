package dev.pugmark.e2e.flow.arm;

import static dev.pugmark.testkit.EtmRecordings.BROADCAST;
import static dev.pugmark.testkit.EtmRecordings.CONTEXT_ID;
import static dev.pugmark.testkit.EtmRecordings.CYCLES;
import static dev.pugmark.testkit.EtmRecordings.RETURN_STACK;
import static dev.pugmark.testkit.EtmRecordings.TIMESTAMPS;
import static dev.pugmark.testkit.EtmRecordings.VMID;

import dev.pugmark.testkit.EtmPackets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.regex.Pattern;

/** Encodes what ran as a trace unit would. What is a branch is objdump's word, not that of the decoder under test. */
final class TraceUnit {
    static final int MAX_SPECULATION = 24;
    private static final int STACK_SIZE = 15;
    private static final Pattern CONDITIONAL = Pattern.compile("b\\..*|[ct]bn?z");

    /** For each context packet, the index of the first instruction that runs in it. */
    final List<Integer> contextStarts = new ArrayList<>();

    int returnsLeftOut;

    private final EtmPackets out = new EtmPackets();
    private final int configuration;
    private final boolean speculates;
    private final boolean isEte;
    private final Random random;
    private final Deque<Long> returns = new ArrayDeque<>();
    private int depth;
    private int lastSync;
    /** How many more atoms come before the address that a Trace Info is owed; -1 if none is owed. */
    private int owedAfter = -1;

    private long lastGuestPid;

    TraceUnit(int configuration, boolean speculates, boolean isEte, Random random) {
        this.configuration = configuration;
        this.speculates = speculates;
        this.isEte = isEte;
        this.random = random;
    }

    /** Instruction {@code i} runs at {@code start + i}. */
    byte[] encode(List<Ran> ran, long start) {
        out.sync(0).traceOn();
        announce(ran, 0);
        stamp(start);
        for (int i = 0; i < ran.size(); i++) {
            int leftOutBefore = returnsLeftOut;
            boolean hasElement = branch(ran, i);
            Ran step = ran.get(i);
            if (step.exception() != 0) {
                out.exception(step.exception(), step.resume());
                resolve(1);
                if (i + 1 < ran.size()) {
                    // What handled the exception was not traced.
                    if (ran.get(i + 1).who().level() == 0) {
                        out.traceOn();
                    }
                    announce(ran, i + 1);
                }
            }
            if (step.exception() != 0
                    || (i + 1 < ran.size() && !step.who().equals(ran.get(i + 1).who()))) {
                stamp(start + i + 1);
            } else if (hasElement && owedAfter < 0 && out.size() - lastSync > 700) {
                lastSync = out.size();
                out.sync(depth);
                returns.clear();
                // A target that was left to the stack must be told now that the stack is empty.
                owedAfter = returnsLeftOut > leftOutBefore ? 0 : random.nextInt(4);
            }
            if (hasElement && owedAfter >= 0 && i + 1 < ran.size() && owedAfter-- == 0) {
                announce(ran, i + 1);
                stamp(start + i);
            }
        }
        return (depth > 0 ? out.commit(depth) : out).toBytes();
    }

    /** False for an instruction that gets no atom. */
    private boolean branch(List<Ran> ran, int index) {
        Ran step = ran.get(index);
        String name = step.mnemonic();
        boolean isIndirect = List.of("br", "blr", "ret", "eret").contains(name);
        boolean isConditional = CONDITIONAL.matcher(name).matches();
        if (!isIndirect && !isConditional && !List.of("b", "bl", "isb").contains(name)) {
            return false;
        }
        boolean isTaken = !isConditional || step.resume() != step.address() + 4;
        atom(isTaken);
        if (name.equals("eret") && !isEte) {
            out.raw(0x07);
        }
        boolean mayPush = owedAfter < 0;
        if (step.exception() == 0
                && index + 1 < ran.size()
                && !step.who().equals(ran.get(index + 1).who())) {
            announce(ran, index + 1);
        } else if (isIndirect && has(RETURN_STACK) && Objects.equals(returns.peek(), step.resume())) {
            returns.pop();
            returnsLeftOut++;
        } else if (isIndirect || (has(BROADCAST) && isTaken && !name.equals("isb"))) {
            if (owedAfter >= 0 && step.exception() == 0 && index + 1 < ran.size()) {
                announce(ran, index + 1);
            } else {
                out.address(step.resume());
            }
        }
        if (mayPush && (name.equals("bl") || name.equals("blr"))) {
            returns.push(step.address() + 4);
            if (returns.size() > STACK_SIZE) {
                returns.removeLast();
            }
        }
        return true;
    }

    private void atom(boolean isTaken) {
        int choice = speculates ? random.nextInt(8) : -1;
        out.atoms(isTaken == (choice == 0 || choice == 1) ? "N" : "E");
        if (choice == 0) {
            out.cancel(0, true);
        } else if (choice == 1 || choice == 2) {
            int wrong = 1 + random.nextInt(3);
            out.atoms("ENE".substring(0, wrong)).address(0xdead00).cancel(wrong, choice == 1);
        }
        resolve(1);
        if (has(CYCLES)) {
            out.cycles(1 + random.nextInt(200));
        }
    }

    private void resolve(int added) {
        depth += speculates ? added : 0;
        if (depth > MAX_SPECULATION - 6 || (depth > 0 && random.nextInt(6) == 0)) {
            int count = 1 + random.nextInt(depth);
            out.commit(count);
            depth -= count;
        }
    }

    /** The address and the context of an instruction. */
    private void announce(List<Ran> ran, int index) {
        Ran.Who who = ran.get(index).who();
        // Under a kernel at EL2, CONTEXTIDR_EL1 keeps what the last guest wrote.
        lastGuestPid = who.guestPid() != 0 ? who.guestPid() : lastGuestPid;
        long contextId = !has(CONTEXT_ID) ? -1 : has(VMID) ? lastGuestPid : who.tid();
        out.address(
                ran.get(index).address(), new EtmPackets.Context(who.level(), contextId, has(VMID) ? who.tid() : -1));
        contextStarts.add(index);
        owedAfter = -1;
    }

    private void stamp(long time) {
        if (has(TIMESTAMPS)) {
            out.timestamp(time);
        }
    }

    private boolean has(int bits) {
        return (configuration & bits) != 0;
    }
}
