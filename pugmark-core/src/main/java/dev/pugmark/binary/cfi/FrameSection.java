package dev.pugmark.binary.cfi;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.base.bytes.DamagedInputException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The entries of one {@code .eh_frame} or {@code .debug_frame}. Safe for use by many threads. */
final class FrameSection {
    static final int OMITTED = 0xff;
    private static final int ABSOLUTE = 0;

    /** A common information entry. {@code addressSize} is the width of a pointer whose encoding does not give one. */
    record Cie(
            long codeAlignment,
            long dataAlignment,
            long returnColumn,
            int pointerEncoding,
            int addressSize,
            boolean hasAugmentationData,
            boolean isSignalFrame,
            int instructionsAt,
            int instructionsEnd) {}

    /** A frame description entry, for the addresses from {@code start} up to {@code end}. */
    record Fde(Cie cie, long start, long end, int instructionsAt, int instructionsEnd) {}

    private record Header(int idAt, long id, int contentAt, int end, boolean isCie) {}

    private final Bytes bytes;
    private final long address;
    private final boolean isEhFrame;
    private final int wordSize;
    private final Map<Long, Cie> cies = new ConcurrentHashMap<>();

    FrameSection(Bytes bytes, long address, boolean isEhFrame, int wordSize) {
        this.wordSize = wordSize;
        this.bytes = bytes;
        this.address = address;
        this.isEhFrame = isEhFrame;
    }

    Bytes bytes() {
        return bytes;
    }

    long address() {
        return address;
    }

    /** The offset of the entry after the one at {@code offset}. */
    int next(int offset) {
        return bytes.i32(offset) == 0 ? offset + 4 : header(offset).end;
    }

    /** Null if the entry is a CIE or a terminator. */
    @Nullable
    Fde fdeAt(long offset) {
        bytes.require(offset, 4);
        Header header = bytes.i32((int) offset) == 0 ? null : header(offset);
        if (header == null || header.isCie) {
            return null;
        }
        Cie cie = cieAt(isEhFrame ? header.idAt - header.id : header.id);
        Cursor in = bytes.cursor(header.contentAt);
        long start = pointer(in, cie.pointerEncoding, cie.addressSize, address);
        long length = pointer(in, cie.pointerEncoding & 0x0f, cie.addressSize, address);
        if (cie.hasAugmentationData) {
            in.skip(in.uleb());
        }
        if (length < 0 || in.position() > header.end) {
            throw bytes.damaged(offset, "this frame description entry is malformed");
        }
        return new Fde(cie, start, start + length, in.position(), header.end);
    }

    private Header header(long offset) {
        Cursor in = bytes.cursor(offset);
        long length = in.u32();
        boolean isLong = length == 0xffff_ffffL;
        if (isLong) {
            length = in.i64();
        }
        int idAt = in.position();
        bytes.require(idAt, length);
        boolean hasLongId = isLong && !isEhFrame;
        long id = hasLongId ? in.i64() : in.u32();
        long cieId = isEhFrame ? 0 : hasLongId ? -1 : 0xffff_ffffL;
        return new Header(idAt, id, in.position(), idAt + (int) length, id == cieId);
    }

    private Cie cieAt(long offset) {
        Cie cie = cies.get(offset);
        if (cie == null) {
            cie = readCie(offset);
            cies.put(offset, cie);
        }
        return cie;
    }

    private Cie readCie(long offset) {
        Header header = header(offset);
        Cursor in = bytes.cursor(header.contentAt);
        int version = in.u8();
        if (!header.isCie || (version != 1 && version != 3 && version != 4)) {
            throw bytes.damaged(offset, "a common information entry of version 1, 3 or 4 should be here");
        }
        String augmentation = in.string();
        int addressSize = wordSize;
        if (version == 4) {
            addressSize = in.u8();
            in.skip(1);
        }
        long codeAlignment = in.uleb();
        long dataAlignment = in.sleb();
        long returnColumn = version == 1 ? in.u8() : in.uleb();
        boolean hasData = augmentation.startsWith("z");
        int encoding = hasData ? readAugmentationData(augmentation, in.slice(in.uleb()), addressSize) : ABSOLUTE;
        return new Cie(
                codeAlignment,
                dataAlignment,
                returnColumn,
                encoding,
                addressSize,
                hasData,
                augmentation.indexOf('S') >= 0,
                in.position(),
                header.end);
    }

    /** Returns the encoding of addresses, which is all that unwinding needs from there. */
    private static int readAugmentationData(String augmentation, Bytes data, int addressSize) {
        Cursor in = data.cursor(0);
        for (int i = 1; i < augmentation.length(); i++) {
            switch (augmentation.charAt(i)) {
                case 'R' -> {
                    return in.u8();
                }
                case 'L' -> in.skip(1);
                case 'P' -> pointer(in, in.u8() & 0x0f, addressSize, 0);
                default -> {} // the other letters have no data
            }
        }
        return ABSOLUTE;
    }

    /** Reads a {@code DW_EH_PE} pointer from bytes that are loaded at {@code sectionAddress}. */
    static long pointer(Cursor in, int encoding, int addressSize, long sectionAddress) {
        long base = switch (encoding & 0xf0) {
            case 0x00 -> 0;
            case 0x10 -> sectionAddress + in.position();
            case 0x30 -> sectionAddress;
            default -> throw unknownEncoding(in, encoding);
        };
        long sum = base
                + switch (encoding & 0x0f) {
                    case 0x0 -> in.unsigned(addressSize);
                    case 0x1 -> in.uleb();
                    case 0x2 -> in.u16();
                    case 0x3 -> in.u32();
                    case 0x4, 0xc -> in.i64();
                    case 0x9 -> in.sleb();
                    case 0xa -> in.i16();
                    case 0xb -> in.i32();
                    default -> throw unknownEncoding(in, encoding);
                };
        return addressSize == Integer.BYTES ? sum & 0xffff_ffffL : sum;
    }

    private static DamagedInputException unknownEncoding(Cursor in, int encoding) {
        return in.damaged("0x" + Integer.toHexString(encoding) + " is not a pointer encoding of call frame tables");
    }
}
