package dev.pugmark.trace.flow;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.bytes.TextFiles;
import dev.pugmark.binary.symbols.SymbolTable;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import java.io.ByteArrayOutputStream;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The code and the names in the output of {@code objdump -d}. Only the column of bytes is read, so the syntax does not matter. */
final class ObjdumpListing {
    /** The fields come first in a line. After this much there can only be the rest of a name. */
    private static final int START_OF_A_LINE = 1 << 12;

    private static final Pattern FUNCTION = Pattern.compile("\\s*(\\p{XDigit}{4,16}) <(.+)>:\\s*");

    /** As in "# ffffffff82a39a40 &lt;pv_ops+0x100&gt;", which is all that a listing tells of data. */
    private static final Pattern OPERAND =
            Pattern.compile("# (?:0x)?(\\p{XDigit}{4,16}) <([^+>]+)(?:\\+0x(\\p{XDigit}{1,4}))?>");

    private static final String JUMP_ART = " \t|/\\->+,'X";
    private static final long LONGEST_FUNCTION = 1 << 20;
    private static final int MOST_BYTES = 1 << 27;
    private static final int MOST_RUNS = 100_000;

    /** Code without a hole, by its address. */
    final Map<Long, ByteArrayOutputStream> runs = new LinkedHashMap<>();

    final SymbolTable symbols;

    private final String name;
    private final SymbolTable.Builder table = new SymbolTable.Builder();
    private final LongOpenHashSet operands = new LongOpenHashSet();
    private ByteArrayOutputStream run = new ByteArrayOutputStream();
    private long runEnd = -1;
    private long size;

    ObjdumpListing(MappedFile file) {
        name = file.name();
        TextFiles.forEachLine(file, line -> read(line.substring(0, Math.min(line.length(), START_OF_A_LINE))));
        symbols = table.build();
    }

    private void read(String line) {
        int start = skip(line, 0, " \t>");
        int colon = start;
        while (colon < line.length() && HexFormat.isHexDigit(line.charAt(colon))) {
            colon++;
        }
        if (colon == start || colon - start > 16 || colon == line.length()) {
            return;
        } else if (line.charAt(colon) == ':') {
            readInstruction(line, HexFormat.fromHexDigitsToLong(line, start, colon), skip(line, colon + 1, JUMP_ART));
        } else {
            readLabel(FUNCTION.matcher(line));
        }
    }

    private void readLabel(Matcher function) {
        if (function.matches()) {
            table.add(Long.parseUnsignedLong(function.group(1), 16), LONGEST_FUNCTION, function.group(2));
        }
    }

    private static int skip(String line, int from, String characters) {
        int at = from;
        while (at < line.length() && characters.indexOf(line.charAt(at)) >= 0) {
            at++;
        }
        return at;
    }

    private void readInstruction(String line, long address, int bytesAt) {
        int at = bytesAt;
        for (; isByte(line, at); at += 3) {
            if (at == bytesAt && address != runEnd) {
                run = new ByteArrayOutputStream();
                runs.put(address, run);
                runEnd = address;
            }
            run.write(HexFormat.fromHexDigits(line, at, at + 2));
            runEnd++;
            if (++size > MOST_BYTES || runs.size() > MOST_RUNS) {
                throw new PugmarkException("--image " + name
                        + " lists over 128 MiB of code, or over 100,000 pieces. Give the ELF file itself");
            }
        }
        if (line.startsWith("ff 15", bytesAt)) {
            readOperand(OPERAND.matcher(line));
        }
    }

    private void readOperand(Matcher operand) {
        if (operand.find()) {
            long slot = Long.parseUnsignedLong(operand.group(1), 16);
            long offset = operand.group(3) == null ? 0 : Long.parseLong(operand.group(3), 16);
            if (operands.add(slot - offset)) {
                table.add(slot - offset, 4096, operand.group(2));
            }
        }
    }

    private static boolean isByte(String line, int at) {
        return at + 2 <= line.length()
                && HexFormat.isHexDigit(line.charAt(at))
                && HexFormat.isHexDigit(line.charAt(at + 1))
                && (at + 2 == line.length() || line.charAt(at + 2) == ' ' || line.charAt(at + 2) == '\t');
    }
}
