package dev.pugmark.trace.pt;

import dev.pugmark.trace.flow.CodeSpace;
import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Nearly all of a trace is the bits of branches and returns, and the targets of indirect branches. This takes them through a
 * {@link PathGraph}, and leaves everything else to the {@link CodeFollower}. Its loop calls nothing rare, so it compiles early.
 */
@SuppressWarnings("ReferenceEquality") // Another graph or space only voids the nodes.
final class PathWalker {
    private static final byte[] NO_PACKETS = {};
    private static final Long2IntOpenHashMap NO_NODES = new Long2IntOpenHashMap(0);

    /** By a packet's header: the bits of a short TNT, minus the size of a TIP's address, or else 0. */
    private static final byte[] FORMS = new byte[256];

    static {
        for (int header = 4; header < FORMS.length; header += 2) {
            FORMS[header] = (byte) (30 - Integer.numberOfLeadingZeros(header));
        }
        FORMS[0x2d] = -2;
        FORMS[0x4d] = -4;
        FORMS[0x6d] = -6;
        FORMS[0xcd] = -8;
    }

    /** Of the last TNT, of which the lowest {@link #left} have not been taken. */
    long bits;

    /** That which a TIP's address is completed from. */
    long lastAddress;

    private final CodeCursor cursor;
    private final Returns returns;
    private final Output out;
    private final boolean onlyCounts;
    private PathGraph graph;
    private @Nullable CodeSpace space;
    private int node;
    private int left;
    private int at;
    private int packetAt;
    private long instructions;

    @SuppressWarnings("NullAway.Init") // Each batch begins with use.
    PathWalker(CodeCursor cursor, Output out, boolean onlyCounts) {
        this.cursor = cursor;
        this.out = out;
        this.onlyCounts = onlyCounts;
        returns = cursor.returns;
    }

    void use(PathGraph ofThisThread) {
        if (graph != ofThisThread) {
            graph = ofThisThread;
            cursor.forgetNodes();
        }
    }

    /** False also if that is not known. */
    boolean isAtDecision() {
        long shape = cursor.node <= 0 ? PathGraph.OTHER : graph.words[cursor.node + PathGraph.SHAPE];
        return PathGraph.blocksOf(shape) == 1 && PathGraph.kindOf(shape) != PathGraph.OTHER;
    }

    /** Takes as many of the lowest {@code count} bits as it can, from the highest on, and returns how many are left. */
    int takeBits(long some, int count) {
        bits = some;
        left = count;
        if (count > 0 && start()) {
            walk(NO_PACKETS, 0, NO_NODES, false);
        }
        return left;
    }

    /** Takes as many packets as it can, and returns how many {@link #bits} of the last one are left. */
    int takePackets(PacketReader packets, boolean keepsTime) {
        int until = (int)
                Math.min(packets.plainUntil(), packets.packetAt + Math.min(out.untilRewrite(), Integer.MAX_VALUE));
        left = 0;
        at = packets.at;
        packetAt = packets.packetAt;
        if (at < until && (!keepsTime || FORMS[packets.window[at] & 0xff] != 0) && start()) {
            walk(packets.window, until, graph.nodesIn(cursor.code(), cursor.mode()), !keepsTime);
            packets.at = at;
            packets.packetAt = packetAt;
        }
        return left;
    }

    /** Finds the cursor's node. There is none while packets are listed, as each must be tied to its block. */
    private boolean start() {
        if (space != out.code()) {
            space = out.code();
            cursor.forgetNodes();
            // Whether a block of the old code was looked up depends on what this thread's graph knew.
            cursor.moveTo(cursor.address);
        }
        if (cursor.node == PathGraph.UNKNOWN && out.noted == null) {
            cursor.node = graph.nodeAt(cursor.code(), cursor.mode(), cursor.address);
        }
        node = cursor.node;
        return node > 0;
    }

    private void walk(byte[] window, int until, Long2IntOpenHashMap targets, boolean skipsTiming) {
        instructions = 0;
        do {
            followKnown(window, until, targets, skipsTiming);
        } while (left > 0 && explore());
        if (instructions > 0) {
            if (onlyCounts) {
                out.batch.addCount(graph.blocks[graph.firstBlockOf(node)], instructions);
            }
            cursor.moveTo(graph.words[node + PathGraph.ADDRESS]);
            cursor.node = node;
        }
    }

    /** Whether the next bit has got a link that it lacked. */
    private boolean explore() {
        long shape = graph.words[node + PathGraph.SHAPE];
        return switch (PathGraph.kindOf(shape)) {
            case PathGraph.CONDITIONAL -> graph.explore(node, (int) (bits >>> (left - 1)) & 1);
            case PathGraph.RETURN -> graph.exploreSite(returnSite(node, PathGraph.callsOf(shape)));
            default -> false;
        };
    }

    private void followKnown(byte[] window, int until, Long2IntOpenHashMap targets, boolean skipsTiming) {
        long[] words = graph.words;
        int from = node;
        long pending = bits;
        int count = left;
        int place = at;
        long sum = 0;
        while (true) {
            int next;
            long shape = words[from + PathGraph.SHAPE];
            int kind = PathGraph.kindOf(shape);
            int calls = PathGraph.callsOf(shape);
            int taken = 1;
            if (count > 0) {
                taken = (int) (pending >>> (count - 1)) & 1;
                next = kind == PathGraph.CONDITIONAL
                        ? (int) (words[from] >>> (taken << 5))
                        : kind == PathGraph.RETURN && taken == 1 ? (int) words[returnSite(from, calls) + 1] : 0;
                if (next <= 0) {
                    break;
                }
                count--;
            } else if (place >= until || (!onlyCounts && out.batch.isFull())) {
                break;
            } else {
                int header = window[place] & 0xff;
                int form = FORMS[header];
                if (form > 0) {
                    packetAt = place++;
                    pending = header >> 1;
                    count = form;
                    continue;
                } else if (form == 0) {
                    int size = skipsTiming ? sizeIfOnlyTime(window, place) : 0;
                    if (size == 0) {
                        break;
                    }
                    place += size;
                    continue;
                }
                long target = addressAt(window, place + 1, -form);
                next = kind == PathGraph.INDIRECT || kind == PathGraph.RETURN ? targets.get(target) : 0;
                if (next <= 0) {
                    break;
                }
                lastAddress = target;
                packetAt = place;
                place += 1 - form;
            }
            for (int site = from + PathGraph.CALLS; calls > 0; calls--, site += 2) {
                returns.push(words[site], site);
            }
            if (kind == PathGraph.RETURN) {
                returns.pop();
            }
            if (!onlyCounts) {
                write(from, shape, words[next + PathGraph.ADDRESS] & -taken);
            }
            sum += shape >>> 32;
            from = next;
        }
        node = from;
        bits = pending;
        left = count;
        at = place;
        instructions += sum;
    }

    /** Of the call that the return at the end of a path belongs to. */
    private int returnSite(int path, int calls) {
        return calls > 0 ? path + PathGraph.CALLS + 2 * (calls - 1) : returns.topSite();
    }

    /** That of a PAD, an MTC or a short CYC; else 0. A CYC that an overflow may have cut is not short. */
    private static int sizeIfOnlyTime(byte[] window, int place) {
        int header = window[place];
        if ((header & 7) == 3 || header == 0) {
            return 1;
        }
        return header == 0x59 || ((header & 7) == 7 && (window[place + 1] & 1) == 0 && window[place + 1] != 2) ? 2 : 0;
    }

    private long addressAt(byte[] window, int place, int size) {
        long value = 0;
        for (int i = size - 1; i >= 0; i--) {
            value = value << 8 | (window[place + i] & 0xff);
        }
        return size == 8 ? value : size == 6 ? value << 16 >> 16 : (lastAddress & -1L << (8 * size)) | value;
    }

    private void write(int path, long shape, long target) {
        out.batch.add(
                graph.blocks,
                graph.targets,
                graph.firstBlockOf(path),
                PathGraph.blocksOf(shape),
                PathGraph.instructionsOf(shape),
                target);
    }
}
