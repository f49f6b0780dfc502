package dev.pugmark.testkit;

import static java.util.Objects.requireNonNull;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.SortedMap;

/** Writes ETMv4 and ETE packets. Addresses are those of A64 code, in the shortest form. */
public final class EtmPackets {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final StringBuilder atoms = new StringBuilder();
    private final long[] history = new long[3];
    private long timestamp = -1;

    /** Ids of -1 are left out. Always non-secure and 64-bit. */
    public record Context(int level, long contextId, long vmid) {}

    public EtmPackets raw(int... bytes) {
        flushAtoms();
        for (int value : bytes) {
            out.write(value);
        }
        return this;
    }

    /** An A-sync and a Trace Info. {@code inFlight} is the depth of speculation. */
    public EtmPackets sync(int inFlight) {
        raw(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80, 0x01, 0b1101, 0)
                .number(inFlight)
                .number(0);
        Arrays.fill(history, 0);
        timestamp = -1;
        return this;
    }

    public EtmPackets traceOn() {
        return raw(0x04);
    }

    /** As a string of E and N. */
    public EtmPackets atoms(String more) {
        atoms.append(more);
        return this;
    }

    public EtmPackets address(long address) {
        long changed = address ^ history[0];
        int age = address == history[0] ? 0 : address == history[1] ? 1 : address == history[2] ? 2 : -1;
        if (age >= 0) {
            raw(0x90 + age);
        } else if (changed >>> 9 == 0) {
            raw(0x95, (int) (address >> 2 & 0x7f));
        } else if (changed >>> 17 == 0) {
            raw(0x95, (int) (address >> 2 | 0x80), (int) (address >> 9));
        } else {
            longAddress(changed >>> 32 == 0 ? 0x9a : 0x9d, address, changed >>> 32 == 0 ? 2 : 6);
        }
        return remember(address);
    }

    public EtmPackets address(long address, Context context) {
        return longAddress(0x85, address, 6).remember(address).contextPayload(context);
    }

    public EtmPackets context(Context context) {
        return raw(0x81).contextPayload(context);
    }

    public EtmPackets exception(int type, long returnAddress) {
        return raw(0x06, type << 1 | 1).address(returnAddress);
    }

    public EtmPackets timestamp(long value) {
        raw(0x02);
        int groups = timestamp == -1 ? 9 : Math.max(1, (70 - Long.numberOfLeadingZeros(value ^ timestamp)) / 7);
        for (int i = 0; i < groups; i++) {
            raw((int) ((value >>> (7 * i)) & (i == 8 ? 0xff : 0x7f)) | (i < groups - 1 ? 0x80 : 0));
        }
        timestamp = value;
        return this;
    }

    /** For a unit whose cycle counts do not commit. */
    public EtmPackets cycles(int count) {
        return count < 4
                ? raw(0x10 | count)
                : count < 16 ? raw(0x0c, count) : raw(0x0e).number(count);
    }

    public EtmPackets commit(int count) {
        return raw(0x2d).number(count);
    }

    public EtmPackets cancel(int count, boolean mispredicts) {
        return count == 0 ? raw(0x30) : raw(mispredicts ? 0x2f : 0x2e).number(count);
    }

    public int size() {
        return out.size();
    }

    public byte[] toBytes() {
        flushAtoms();
        return out.toByteArray();
    }

    private EtmPackets contextPayload(Context context) {
        raw(context.level | 0x30 | (context.vmid < 0 ? 0 : 0x40) | (context.contextId < 0 ? 0 : 0x80));
        return fixed(context.vmid, context.vmid < 0 ? 0 : 4).fixed(context.contextId, context.contextId < 0 ? 0 : 4);
    }

    private EtmPackets longAddress(int header, long address, int upperBytes) {
        return raw(header, (int) (address >> 2 & 0x7f), (int) (address >> 9 & 0x7f))
                .fixed(address >> 16, upperBytes);
    }

    private EtmPackets remember(long address) {
        System.arraycopy(history, 0, history, 1, 2);
        history[0] = address;
        return this;
    }

    private EtmPackets fixed(long value, int size) {
        for (int i = 0; i < size; i++) {
            raw((int) (value >> (8 * i)));
        }
        return this;
    }

    private EtmPackets number(int value) {
        return value < 0x80 ? raw(value) : raw(value | 0x80).number(value >> 7);
    }

    private void flushAtoms() {
        for (int at = 0; at < atoms.length(); ) {
            int run = 0;
            while (run < 23 && at + run + 1 < atoms.length() && atoms.charAt(at + run) == 'E') {
                run++;
            }
            int count = run >= 3 ? run + 1 : Math.min(3, atoms.length() - at);
            int bits = 0;
            for (int i = 0; i < count; i++) {
                bits |= atoms.charAt(at + i) == 'E' ? 1 << i : 0;
            }
            out.write(
                    run >= 3
                            ? (bits >> run != 0 ? 0xc0 : 0xe0) + run - 3
                            : (count == 1 ? 0xf6 : count == 2 ? 0xd8 : 0xf8) + bits);
            at += count;
        }
        atoms.setLength(0);
    }

    /** Puts streams, by trace id, into the formatter's frames, changing between them at random. */
    public static byte[] frames(SortedMap<Integer, byte[]> streams, Random random) {
        List<int[]> bytes = new ArrayList<>();
        List<Integer> ids = new ArrayList<>(streams.keySet());
        int[] done = new int[128];
        while (!ids.isEmpty()) {
            Integer id = ids.get(random.nextInt(ids.size()));
            byte[] stream = requireNonNull(streams.get(id));
            for (int end = Math.min(stream.length, done[id] + 2 + random.nextInt(90)); done[id] < end; ) {
                bytes.add(new int[] {id, stream[done[id]++] & 0xff});
            }
            if (stream.length - done[id] == 1) {
                bytes.add(new int[] {id, stream[done[id]++] & 0xff});
            }
            if (done[id] == stream.length) {
                ids.removeIf(id::equals);
            }
        }
        ByteArrayOutputStream frames = new ByteArrayOutputStream();
        int[] padding = {0, 0};
        int id = -1;
        for (int at = 0; at < bytes.size(); ) {
            byte[] frame = new byte[16];
            for (int pair = 0; pair < 8; pair++) {
                int[] first = at < bytes.size() ? bytes.get(at) : padding;
                int[] second = at + 1 < bytes.size() ? bytes.get(at + 1) : padding;
                boolean isDelayed = first[0] == id && second[0] != id && pair < 7;
                if (first[0] != id || isDelayed) {
                    id = isDelayed ? second[0] : first[0];
                    frame[2 * pair] = (byte) (id << 1 | 1);
                    frame[15] |= (byte) (isDelayed ? 1 << pair : 0);
                } else {
                    frame[2 * pair] = (byte) (first[1] & 0xfe);
                    frame[15] |= (byte) ((first[1] & 1) << pair);
                    at++;
                }
                if (pair < 7) {
                    frame[2 * pair + 1] = (byte) (at < bytes.size() ? bytes.get(at)[1] : 0);
                    at++;
                }
            }
            frames.writeBytes(frame);
        }
        return frames.toByteArray();
    }
}
