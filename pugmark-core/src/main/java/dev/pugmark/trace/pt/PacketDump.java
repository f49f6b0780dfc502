package dev.pugmark.trace.pt;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bisection;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.bytes.TextFiles;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.io.ByteArrayOutputStream;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongToIntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns a text dump of packets back into their bytes. It reads those of perf's {@code -D}, ptdump and {@code flow --format packets}. */
public final class PacketDump {
    /** The fields come first in a line. After this much there can only be the rest of a name. */
    private static final int START_OF_A_LINE = 1 << 12;

    /** perf prints each packet's bytes, and after a wide gap its name. The bytes of other records have shorter offsets. */
    private static final Pattern PERF = Pattern.compile(
            "^[\\s.>]*(\\p{XDigit}{8,16}):\\s+((?:\\p{XDigit}{2} ){0,15}\\p{XDigit}{2})\\s+[A-Z][A-Za-z]{2}");

    private static final Pattern NAMED = Pattern.compile(
            "^[\\s>]*(?:(\\p{XDigit}{1,16})\\s+)?(?:\\p{XDigit}{2,32}\\s+)?"
                    + "(psbend|psb|tnt\\.8|tnt\\.64|tip\\.pge|tip\\.pgd|tip|fup|mode\\.exec|mode\\.tsx|pip|ovf|stop|tsc)(?:\\s+(.*))?$");
    private static final Pattern ADDRESS =
            Pattern.compile("([0-6])(?::\\s*([?\\p{XDigit}]{16})|\\t(\\p{XDigit}{1,16})$)");
    private static final Map<String, Integer> ADDRESS_OPCODES =
            Map.of("tip", 0x0d, "tip.pge", 0x11, "tip.pgd", 0x01, "fup", 0x1d);
    private static final int MOST_BYTES = 1 << 27;
    private static final int LONGEST_TNT = 47;

    /** Packets that are left out because they do not bear on the flow are made up for by padding, up to this much. */
    private static final int MOST_PADDING = 4096;

    /** {@code lines} gives the line of the text for an offset in the {@code bytes}; 0 if the input was no text. */
    public record Packets(MappedFile bytes, LongToIntFunction lines) {}

    private final String name;

    // For each line that has a packet, where its bytes begin and its number.
    private final IntArrayList starts = new IntArrayList();
    private final IntArrayList lines = new IntArrayList();

    private final Findings findings;
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    /** The text's offset of the first byte of {@link #out}; negative from the second buffer on. */
    private long origin;

    private int lineNumber;
    private int buffers;

    /** The first line of a dump by perf that does not begin where the one before it ends; 0 if there is none. */
    private int lineAfterHole;

    private PacketDump(String name, Findings findings) {
        this.name = name;
        this.findings = findings;
    }

    /** A file that is not text is returned as it is. */
    public static Packets packetsOf(MappedFile file, Findings findings) {
        if (!TextFiles.isText(file)) {
            return new Packets(file, _ -> 0);
        }
        PacketDump dump = new PacketDump(file.name(), findings);
        TextFiles.forEachLine(file, line -> dump.read(line.substring(0, Math.min(line.length(), START_OF_A_LINE))));
        if (dump.out.size() == 0 || dump.lines.isEmpty()) {
            throw new PugmarkException(
                    file.name()
                            + " is text, but has no line of Intel PT packets. Give the output of perf script -D, perf report -D or ptdump, or the packets themselves");
        }
        if (dump.lineAfterHole > 0) {
            findings.add(FindingKind.TRACE_SKIPPED
                    .that(file.name(), ": packets are missing, first before line " + dump.lineAfterHole)
                    .consequence(". Unless they were only padding or timing, the flow is wrong from there")
                    .remedy(". Give the whole dump"));
        }
        if (dump.buffers > 0) {
            findings.add(FindingKind.TRACE_UNSURE
                    .that(file.name(), " holds " + (dump.buffers + 1) + " buffers")
                    .consequence(", which are read as one stream")
                    .remedy(". If they are of several CPUs, give the perf.data with -i"));
        }
        IntArrayList starts = dump.starts;
        IntArrayList lines = dump.lines;
        return new Packets(
                MappedFile.of(Bytes.copyOf(dump.out.toByteArray(), ByteOrder.LITTLE_ENDIAN, file.name())),
                offset -> lines.getInt(Math.max(0, Bisection.last(starts.size(), i -> starts.getInt(i) <= offset))));
    }

    private void noteLine() {
        starts.add(out.size());
        lines.add(lineNumber);
    }

    private void read(String coloured) {
        lineNumber++;
        String line =
                (coloured.indexOf(0x1b) < 0 ? coloured : coloured.replaceAll("\u001b\\[[0-9;]*m", "")).stripTrailing();
        Matcher perf = PERF.matcher(line);
        Matcher named = NAMED.matcher(line);
        if (perf.lookingAt()) {
            int before = out.size();
            if (moveTo(perf.group(1)) > 0 && before > 0 && lineAfterHole == 0) {
                lineAfterHole = lineNumber;
            }
            noteLine();
            out.writeBytes(HexFormat.ofDelimiter(" ").parseHex(perf.group(2)));
        } else if (named.matches()) {
            moveTo(named.group(1));
            noteLine();
            if (!encode(named.group(2), Objects.toString(named.group(3), ""))) {
                findings.add(FindingKind.TRACE_SKIPPED
                        .that(name, ": line " + lineNumber + " is cut or damaged")
                        .consequence(", and its packet is left out"));
            }
        }
        if (out.size() > MOST_BYTES) {
            throw new PugmarkException(name + " holds over 128 MiB of packets. Give the perf.data with -i");
        }
    }

    /** Keeps the offsets that messages show equal to those in the text. Returns how many bytes the text skips. */
    private long moveTo(@Nullable String offsetText) {
        if (offsetText == null) {
            return 0;
        }
        long offset = Long.parseUnsignedLong(offsetText, 16);
        if (out.size() == 0 || offset == 0 || offset < origin + out.size() - MOST_PADDING) {
            buffers += out.size() > 0 ? 1 : 0;
            origin = out.size() == 0 && offset < MOST_PADDING ? 0 : offset - out.size();
        }
        long missing = offset - origin - out.size();
        out.writeBytes(new byte[missing > 0 && missing <= MOST_PADDING ? (int) missing : 0]);
        return missing;
    }

    private boolean encode(String packet, String values) {
        switch (packet) {
            case "psb" -> IntStream.range(0, 8).forEach(_ -> put(0x8202, 2));
            case "psbend" -> put(0x2302, 2);
            case "ovf" -> put(0xf302, 2);
            case "stop" -> put(0x8302, 2);
            case "pip" -> put(0x4302, 8);
            case "mode.exec" ->
                put(
                        (values.contains("cs.l") || values.startsWith("64")
                                        ? 0x100
                                        : values.contains("cs.d") || values.startsWith("32") ? 0x200 : 0)
                                | 0x99,
                        2);
            case "mode.tsx" ->
                put(
                        (values.contains("intx") || values.startsWith("1") ? 0x100 : 0)
                                | (values.contains("abrt") || values.endsWith("\t1") ? 0x200 : 0)
                                | 0x2099,
                        2);
            case "tsc" -> {
                return values.matches("\\p{XDigit}{1,14}") && put(Long.parseLong(values, 16) << 8 | 0x19, 8);
            }
            case "tnt.8", "tnt.64" -> {
                return putBits(values, packet.equals("tnt.8"));
            }
            default -> {
                return putAddress(requireNonNull(ADDRESS_OPCODES.get(packet)), ADDRESS.matcher(values));
            }
        }
        return true;
    }

    private boolean putBits(String letters, boolean isShort) {
        if (!letters.matches("[!.TN]+") || letters.length() > (isShort ? 6 : LONGEST_TNT)) {
            return false;
        }
        long bits = Long.parseLong("1" + letters.replaceAll("[!T]", "1").replaceAll("[.N]", "0"), 2);
        return isShort ? put(bits << 1, 1) : put(bits << 16 | 0xa302, 8);
    }

    private boolean putAddress(int opcode, Matcher values) {
        if (!values.lookingAt()) {
            return false;
        }
        int form = Integer.parseInt(values.group(1));
        String digits = values.group(2) != null ? values.group(2).replace('?', '0') : values.group(3);
        return put(opcode | form << 5, 1)
                && put(Long.parseUnsignedLong(digits, 16), form == 6 ? 8 : Math.min(2 * form, 6));
    }

    @SuppressWarnings("CanIgnoreReturnValueSuggester") // True, so that it can end a chain of checks.
    private boolean put(long value, int size) {
        for (int i = 0; i < size; i++) {
            out.write((int) (value >>> (8 * i)));
        }
        return true;
    }
}
