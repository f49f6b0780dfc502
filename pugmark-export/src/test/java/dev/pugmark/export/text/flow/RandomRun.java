package dev.pugmark.export.text.flow;

import dev.pugmark.testkit.PtPackets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** A random program, a random path through it, and that path as packets, written with random legal choices. */
final class RandomRun {
    private static final List<String> PLAIN =
            List.of("90", "6690", "31c0", "0f1f4000", "b878563412", "8b442408", "c5f877");

    private enum Kind {
        PLAIN,
        CONDITIONAL,
        JUMP,
        CALL,
        CALL_NEXT,
        INDIRECT_JUMP,
        INDIRECT_CALL,
        RETURN,
        FAR
    }

    final long base;
    final PtPackets code = new PtPackets();
    final PtPackets packets = new PtPackets();
    final StringBuilder truth = new StringBuilder();

    private final Random random;
    private final int bits;
    private final Kind[] kinds;
    private final int[] targets;
    private final long[] addresses;
    private final ArrayDeque<Integer> returns = new ArrayDeque<>();
    private final List<Long> deferred = new ArrayList<>();
    private final StringBuilder branches = new StringBuilder();
    private int branchLimit = 6;
    private long lastAddress;
    private boolean isInTransaction;

    RandomRun(long seed, int steps) {
        random = new Random(seed);
        bits = random.nextInt(4) == 0 ? 32 : 64;
        // Each straddles a border at which an address needs more bytes.
        base = bits == 32
                ? 0x804ff00L
                : new long[] {0x40ff00L, 0x7f00_ffff_ff00L, 0xffff_ffff_80ff_ff00L}[random.nextInt(3)];
        kinds = new Kind[50 + random.nextInt(400)];
        targets = new int[kinds.length];
        addresses = new long[kinds.length + 1];
        writeProgram();
        int at = 0;
        synchronize(at);
        for (int step = 0; step < steps; step++) {
            at = execute(disturb(at));
        }
        flush();
        address(PtPackets.FUP, addresses[at]);
        packets.disable(0);
    }

    private void writeProgram() {
        String[] opcodes = new String[kinds.length];
        addresses[0] = base;
        for (int i = 0; i < kinds.length; i++) {
            Kind kind = random.nextInt(3) > 0
                    ? Kind.values()[random.nextInt(2)]
                    : Kind.values()[random.nextInt(Kind.values().length)];
            kinds[i] = i >= kinds.length - 2 ? Kind.INDIRECT_JUMP : kind;
            // Direct jumps and calls only go forward: no trace could count the rounds of a loop that makes no packet.
            targets[i] = switch (kinds[i]) {
                case CONDITIONAL -> random.nextInt(kinds.length);
                case JUMP, CALL -> random.nextInt(i + 2, kinds.length);
                case CALL_NEXT -> i + 1;
                default -> -1;
            };
            opcodes[i] = switch (kinds[i]) {
                case PLAIN -> PLAIN.get(random.nextInt(PLAIN.size()));
                case CONDITIONAL -> "0f8" + Integer.toHexString(random.nextInt(16));
                case JUMP -> "e9";
                case CALL, CALL_NEXT -> "e8";
                case INDIRECT_JUMP -> "ffe0";
                case INDIRECT_CALL -> "ffd0";
                case RETURN -> random.nextBoolean() ? "c3" : "c20800";
                case FAR -> random.nextBoolean() ? "0f05" : "cf";
            };
            addresses[i + 1] = addresses[i] + opcodes[i].length() / 2 + (targets[i] < 0 ? 0 : 4);
        }
        for (int i = 0; i < kinds.length; i++) {
            code.raw(opcodes[i])
                    .number(targets[i] < 0 ? 0 : addresses[targets[i]] - addresses[i + 1], targets[i] < 0 ? 0 : 4);
        }
    }

    /** Whatever can happen before an instruction. Returns the one that runs next. */
    private int disturb(int at) {
        int choice = random.nextInt(300);
        if (choice > 6) {
            return at;
        }
        flush();
        switch (choice) {
            case 0 -> synchronize(at);
            case 1 ->
                packets.raw(List.of("00", "5907", "0b", "1f02", "02031200").get(random.nextInt(5)));
            case 2, 3 -> {
                isInTransaction = !isInTransaction;
                packets.raw(isInTransaction ? "9921" : "9920");
                address(PtPackets.FUP, addresses[at]);
            }
            default -> {
                int next = random.nextInt(kinds.length);
                packets.raw(isInTransaction ? "9922" : "");
                isInTransaction = false;
                address(PtPackets.FUP, addresses[at]);
                if (choice == 4) {
                    packets.disable(0);
                }
                address(choice == 4 ? PtPackets.TIP_PGE : PtPackets.TIP, addresses[next]);
                return next;
            }
        }
        return at;
    }

    private int execute(int at) {
        truth.append(Long.toHexString(addresses[at])).append('\n');
        if (kinds[at] == Kind.CALL || kinds[at] == Kind.INDIRECT_CALL) {
            returns.push(at + 1);
            if (returns.size() > 64) {
                returns.removeLast();
            }
        }
        return switch (kinds[at]) {
            case PLAIN, CALL_NEXT -> at + 1;
            case JUMP, CALL -> targets[at];
            case CONDITIONAL -> branch(random.nextBoolean()) ? targets[at] : at + 1;
            case INDIRECT_JUMP, INDIRECT_CALL -> indirect(random.nextInt(3) == 0);
            case FAR -> random.nextBoolean() ? indirect(false) : leaveAndEnter();
            case RETURN -> {
                if (!returns.isEmpty() && random.nextInt(20) > 0) {
                    branch(true);
                    yield returns.pop();
                }
                returns.clear();
                yield indirect(false);
            }
        };
    }

    private boolean branch(boolean isTaken) {
        if (branches.append(isTaken ? 'T' : 'N').length() == branchLimit) {
            flush();
        }
        return isTaken;
    }

    private int indirect(boolean mayDefer) {
        int target = random.nextInt(kinds.length);
        deferred.add(addresses[target]);
        if (!mayDefer || branches.isEmpty()) {
            flush();
        }
        return target;
    }

    private int leaveAndEnter() {
        int target = random.nextInt(kinds.length);
        flush();
        packets.disable(0);
        address(PtPackets.TIP_PGE, addresses[target]);
        return target;
    }

    private void flush() {
        if (branchLimit > 6 && !branches.isEmpty()) {
            packets.longTnt(branches.toString());
        } else if (!branches.isEmpty()) {
            packets.tnt(branches.toString());
        }
        branches.setLength(0);
        branchLimit = random.nextInt(4) == 0 ? 47 : 6;
        deferred.forEach(target -> address(PtPackets.TIP, target));
        deferred.clear();
    }

    private void synchronize(int at) {
        lastAddress = 0;
        returns.clear();
        packets.psb().tsc(truth.length() + 1).mode(bits).raw(isInTransaction ? "9921" : "9920");
        address(PtPackets.FUP, addresses[at]);
        packets.psbEnd();
    }

    private void address(int opcode, long address) {
        List<Integer> forms = new ArrayList<>(List.of(3, 6));
        for (int form : new int[] {1, 2, 4}) {
            if ((address ^ lastAddress) >>> Math.min(16 * form, 48) == 0) {
                forms.add(form);
            }
        }
        packets.address(opcode, forms.get(random.nextInt(forms.size())), address);
        lastAddress = address;
    }
}
