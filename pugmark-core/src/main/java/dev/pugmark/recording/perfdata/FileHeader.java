package dev.pugmark.recording.perfdata;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.recording.records.EventAttr;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** Reads the header of a recording in file form: attrs, the place of the data, and the feature sections after it. */
final class FileHeader {
    static final int SIZE_WITHOUT_FEATURES = 72;
    private static final int SECTION_SIZE = 16;
    private static final int EVENT_TYPE_SIZE = 72;

    private final MappedFile file;
    private final ByteOrder order;
    private final Header header;
    private final Findings findings;

    FileHeader(MappedFile file, ByteOrder order, Header header, Findings findings) {
        this.file = file;
        this.order = order;
        this.header = header;
        this.findings = findings;
    }

    /** Fills the header and returns the data section. */
    RecordReader.Part read(long headerSize) {
        Bytes fixed = section("header", 0, headerSize);
        readAttrs(fixed);
        long dataAt = fixed.i64(40);
        long dataSize = fixed.i64(48);
        if (dataAt < headerSize || dataAt > file.size()) {
            throw damaged(40, "the data is said to start at 0x" + Long.toHexString(dataAt) + ", outside the file");
        }
        if (file.contains(fixed.i64(56), fixed.i64(64))) {
            Cursor types = section("event types", fixed.i64(56), fixed.i64(64)).cursor(0);
            while (types.remaining() >= EVENT_TYPE_SIZE) {
                header.nameByConfig(types.slice(EVENT_TYPE_SIZE));
            }
        }
        BitSet present = featureBits(fixed);
        boolean unfinished =
                fixed.i64(56) == Feature.UNFINISHED_MARK || (dataSize == 0 && !startsFeatureTable(dataAt, present));
        if (unfinished || !file.contains(dataAt, dataSize)) {
            findings.add(FindingKind.INPUT_CUT
                    .that(
                            file.name(),
                            (unfinished
                                    ? " is unfinished: its recorder was killed, ran out of room or is still running"
                                    : " is truncated: it has " + (file.size() - dataAt) + " of its "
                                            + Long.toUnsignedString(dataSize) + " bytes of data"))
                    .consequence(". Every whole record is used, but the closing header sections are missing"));
            return new RecordReader.Part(new MappedByteSource(file, dataAt, file.size(), order), true);
        }
        readFeatures(dataAt + dataSize, present);
        return new RecordReader.Part(new MappedByteSource(file, dataAt, dataAt + dataSize, order), false);
    }

    private void readAttrs(Bytes fixed) {
        long entrySize = fixed.i64(16);
        Cursor attrs = section("event table", fixed.i64(24), fixed.i64(32)).cursor(0);
        if (entrySize < EventAttr.MINIMUM_SIZE + SECTION_SIZE || entrySize > attrs.remaining()) {
            throw damaged(
                    16,
                    "an event table of " + attrs.remaining() + " bytes cannot have entries of "
                            + Long.toUnsignedString(entrySize));
        }
        long idBytes = 0;
        while (attrs.remaining() >= entrySize) {
            EventAttr attr = EventAttr.read(attrs.slice(entrySize - SECTION_SIZE));
            Cursor ids = section("list of event ids", attrs.i64(), attrs.i64()).cursor(0);
            idBytes += ids.remaining();
            if (idBytes > file.size()) {
                throw damaged(ids.bytes().base(), "the lists of event ids overlap");
            }
            header.events().add(attr, Header.readIds(ids, ids.remaining() / 8));
        }
    }

    /** The bitmap is an array of the writer's longs, so on a big-endian machine their width matters. */
    private BitSet featureBits(Bytes fixed) {
        long[] words = new long[fixed.contains(SIZE_WITHOUT_FEATURES, Feature.LIMIT / 8) ? Feature.LIMIT / 64 : 0];
        Arrays.setAll(words, i -> fixed.i64(SIZE_WITHOUT_FEATURES + 8 * i));
        if (order == ByteOrder.BIG_ENDIAN
                && words.length > 0
                && (words[0] >>> (32 + Feature.HOSTNAME) & 1) != 0
                && (words[0] >>> Feature.HOSTNAME & 1) == 0) {
            Arrays.setAll(words, i -> Long.rotateLeft(words[i], 32));
        }
        return BitSet.valueOf(words);
    }

    /** Tells a finished file with no records from one whose size was never written. */
    private boolean startsFeatureTable(long at, BitSet present) {
        if (present.isEmpty() || !file.contains(at, SECTION_SIZE)) {
            return false;
        }
        Bytes first = file.slice(at, SECTION_SIZE, order);
        return first.i64(0) > at && file.contains(first.i64(0), first.i64(8));
    }

    private void readFeatures(long tableAt, BitSet present) {
        long entryAt = tableAt;
        List<String> missing = new ArrayList<>();
        for (int feature = present.nextSetBit(0); feature >= 0; feature = present.nextSetBit(feature + 1)) {
            Bytes entry = file.contains(entryAt, SECTION_SIZE) ? file.slice(entryAt, SECTION_SIZE, order) : null;
            if (entry != null && file.contains(entry.i64(0), entry.i64(8))) {
                header.addFeature(feature, file.slice(entry.i64(0), entry.i64(8), order));
            } else {
                missing.add(Feature.name(feature));
            }
            entryAt += SECTION_SIZE;
        }
        if (!missing.isEmpty()) {
            findings.add(FindingKind.DAMAGED_FILE
                    .that(file.name(), " is truncated or damaged after its records, which are all used")
                    .consequence("; the header lacks " + String.join(", ", missing)));
        }
    }

    private Bytes section(String what, long offset, long size) {
        if (size != 0 && !file.contains(offset, size)) {
            throw damaged(
                    offset,
                    "the " + what + " needs " + Long.toUnsignedString(size) + " bytes here, but the file has only "
                            + file.size());
        }
        return file.slice(size == 0 ? 0 : offset, size, order);
    }

    private DamagedInputException damaged(long offset, String cause) {
        return new DamagedInputException(
                file.name(), offset, cause + ". The file is cut or damaged: copy or record it again");
    }
}
