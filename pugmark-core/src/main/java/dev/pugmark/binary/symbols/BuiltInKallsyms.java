package dev.pugmark.binary.symbols;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The symbols that a little-endian 64-bit kernel carries in its read-only data, for a file that is stripped. Nothing points to the
 * tables, so they are found by their shape, and accepted only if they put {@code _stext} where the file has it.
 */
public final class BuiltInKallsyms {
    /** Characters that occur in names are tokens for themselves. */
    private static final byte[] DIGIT_TOKENS =
            "0\u00001\u00002\u00003\u00004\u00005\u00006\u00007\u00008\u00009\u0000".getBytes(UTF_8);

    private static final int TOKENS = 256;
    private static final int NAMES_PER_MARKER = 256;
    private static final int MOST_TABLE_BYTES = 32 << 20;
    private static final int LONGEST_NAME = 1024;
    private static final String TYPES = "AaBbDdRrTtVvWw";

    private final Bytes data;
    private final long dataAddress;
    private final long textAddress;
    private final String[] tokens = new String[TOKENS];
    private int tokensAt;
    private int tokensEnd;

    private BuiltInKallsyms(Bytes data, long dataAddress, long textAddress) {
        this.data = data;
        this.dataAddress = dataAddress;
        this.textAddress = textAddress;
    }

    /** At their link addresses; null if the kernel has none. */
    public static @Nullable SymbolTable of(ElfFile kernel) {
        Section text = kernel.section(".text");
        Section data = kernel.sectionWithContent(".rodata");
        return text == null || data == null
                ? null
                : new BuiltInKallsyms(kernel.content(data), data.address(), text.address()).find();
    }

    private @Nullable SymbolTable find() {
        for (int at = data.find(DIGIT_TOKENS, 0); at >= 0; at = data.find(DIGIT_TOKENS, at + 1)) {
            if (readTokens(at)) {
                return findNames();
            }
        }
        return null;
    }

    /** The 256 strings are followed by their offsets, in which the place of the digit 0 gives away their start. */
    private boolean readTokens(int zeroAt) {
        int end = zeroAt;
        for (int token = '0'; token < TOKENS && end < data.length(); token++) {
            end = data.indexOf(0, end, data.length()) + 1;
        }
        for (int index = (end + 3) & -4; index < end + 8 && data.contains(index, 2 * TOKENS); index += 4) {
            tokensAt = zeroAt - data.u16(index + 2 * '0');
            if (tokensAt >= 0
                    && data.u16(index) == 0
                    && data.u16(index + 2 * '9') == zeroAt - tokensAt + 18
                    && tokensAt + data.u16(index + 2 * (TOKENS - 1)) < end) {
                for (int token = 0; token < TOKENS; token++) {
                    tokens[token] = data.string(Math.min(end - 1, tokensAt + data.u16(index + 2 * token)));
                }
                tokensEnd = index + 2 * TOKENS;
                return true;
            }
        }
        return false;
    }

    private @Nullable SymbolTable findNames() {
        for (int at = (tokensAt & -4) - 8; at >= Math.max(8, tokensAt - MOST_TABLE_BYTES); at -= 4) {
            int count = data.i32(at);
            int namesAt = at + (data.i32(at + 4) == 0 ? 8 : 4);
            if (count > NAMES_PER_MARKER
                    && count < (tokensAt - at) / 2
                    && readNames(namesAt, NAMES_PER_MARKER) != null) {
                List<String> names = readNames(namesAt, count);
                SymbolTable table = names == null ? null : withAddresses(names, at);
                if (table != null) {
                    return table;
                }
            }
        }
        return null;
    }

    /** Each begins with its type letter. */
    private @Nullable List<String> readNames(int start, int count) {
        List<String> names = new ArrayList<>();
        StringBuilder name = new StringBuilder();
        for (int at = start; names.size() < count; name.setLength(0)) {
            int length = at + 1 < tokensAt ? data.u8(at++) : 0;
            if (length >= 0x80) {
                length = (length & 0x7f) | data.u8(at++) << 7;
            }
            for (int end = Math.min(at + length, tokensAt); at < end && name.length() < LONGEST_NAME; at++) {
                name.append(tokens[data.u8(at)]);
            }
            if (name.length() < 2 || name.length() >= LONGEST_NAME || TYPES.indexOf(name.charAt(0)) < 0) {
                return null;
            }
            names.add(name.toString());
        }
        return names;
    }

    /** The addresses stand before the count until Linux 6.3, and after the tokens since. */
    private @Nullable SymbolTable withAddresses(List<String> names, int countAt) {
        int text = Math.max(names.indexOf("T_stext"), names.indexOf("t_stext"));
        int size = (4 * names.size() + 7) & -8;
        for (int at : new int[] {tokensEnd, (tokensEnd + 7) & -8, countAt - 8 - size}) {
            if (text < 0 || !data.contains(at, size + 8L)) {
                continue;
            }
            long base = data.i64(at + size);
            List<IntToLongFunction> encodings = List.of(
                    i -> data.i32(at + 4 * i) >= 0 ? data.i32(at + 4 * i) : base - 1 - data.i32(at + 4 * i),
                    i -> base + data.u32(at + 4 * i),
                    i -> dataAddress + at + 4L * i + data.i32(at + 4 * i));
            for (IntToLongFunction address : encodings) {
                if (address.applyAsLong(text) == textAddress) {
                    SymbolTable.Builder table = new SymbolTable.Builder();
                    table.namesFrom(i -> names.get(i).substring(1));
                    for (int i = 0; i < names.size(); i++) {
                        table.add(address.applyAsLong(i), Kallsyms.LONGEST_SYMBOL, 16 * i, i);
                    }
                    return table.build();
                }
            }
        }
        return null;
    }
}
