package dev.pugmark.export.text.script;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.recording.perfdata.Header;
import dev.pugmark.recording.records.SampleLayout;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.SampleType;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** The fields of a sample in a {@link RecordDump}. */
final class SampleDump {
    private final Header header;
    private final TextBuffer out;
    private @Nullable RegisterNames registerNames;

    SampleDump(Header header, TextBuffer out) {
        this.header = header;
        this.out = out;
    }

    void print(SampleReader sample, SampleLayout layout) {
        out.put("(IP, 0x")
                .hex(sample.misc, 0)
                .put("): ")
                .decimal(sample.pid, 0)
                .put('/')
                .decimal(sample.tid, 0)
                .put(": ")
                .put(RecordDump.hex(sample.ip));
        out.put(" period: ")
                .unsigned(sample.period, 0, ' ')
                .put(" addr: ")
                .put(RecordDump.hex(sample.address))
                .put('\n');
        if (layout.has(SampleType.CALLCHAIN)) {
            printChain(sample.bytes, sample.callchainAt, sample.callchainLength);
        }
        if (layout.has(SampleType.BRANCH_STACK)) {
            out.put("... branch stack: nr:").decimal(sample.branchCount, 0).put('\n');
            for (int i = 0; i < sample.branchCount; i++) {
                out.put("..... ")
                        .decimal(i, 2)
                        .put(": ")
                        .put(word(sample.branchFrom(i)))
                        .put(" -> ")
                        .put(word(sample.branchTo(i)));
                out.put(' ')
                        .decimal(sample.branchFlag(i, 4, 16), 0)
                        .put(" cycles")
                        .put(sample.branchFlag(i, 0, 1) != 0 ? " M" : "");
                out.put(
                                sample.branchCountersAt == 0
                                        ? ""
                                        : " counters " + word(sample.bytes.i64(sample.branchCountersAt + 8 * i)))
                        .put('\n');
            }
        }
        printRegisters("user", sample.userAbi, layout.userRegisterMask(), sample.bytes, sample.userRegistersAt);
        printRegisters(
                "intr", sample.interruptAbi, layout.interruptRegisterMask(), sample.bytes, sample.interruptRegistersAt);
        line(layout.has(SampleType.RAW), "... raw: size " + sample.rawSize);
        line(layout.has(SampleType.STACK_USER), "... ustack: size " + sample.stackSize);
        line(
                layout.has(SampleType.WEIGHT | SampleType.WEIGHT_STRUCT),
                "... weight: " + Long.toUnsignedString(sample.weight));
        line(layout.has(SampleType.DATA_SRC), " . data_src: 0x" + Long.toHexString(sample.dataSource));
        line(layout.has(SampleType.PHYS_ADDR), " .. phys_addr: 0x" + Long.toHexString(sample.physicalAddress));
        line(layout.has(SampleType.DATA_PAGE_SIZE), " .. data page size: " + sample.dataPageSize);
        line(layout.has(SampleType.CODE_PAGE_SIZE), " .. code page size: " + sample.codePageSize);
        line(layout.has(SampleType.TRANSACTION), "... transaction: " + Long.toHexString(sample.transaction));
        line(layout.has(SampleType.CGROUP), "... cgroup: " + Long.toUnsignedString(sample.cgroup));
        line(layout.has(SampleType.AUX), "... aux: size " + sample.auxSize);
        line(layout.has(SampleType.READ), "... sample_read:");
        for (int i = 0; i < sample.counterCount; i++) {
            line(true, "..... id " + word(sample.counterId(i)) + ", value " + word(sample.counterValue(i)));
        }
    }

    void printChain(Bytes bytes, int at, int length) {
        out.put("... FP chain: nr:").decimal(length, 0).put('\n');
        for (int i = 0; i < length; i++) {
            out.put("..... ")
                    .decimal(i, 2)
                    .put(": ")
                    .put(word(bytes.i64(at + 8 * i)))
                    .put('\n');
        }
    }

    private void printRegisters(String kind, int abi, long mask, Bytes bytes, int at) {
        if (abi == 0) {
            return;
        }
        if (registerNames == null) {
            registerNames = RegisterNames.of(header);
        }
        line(
                true,
                "... " + kind + " regs: mask 0x" + Long.toHexString(mask) + " ABI " + (abi == 1 ? "32-bit" : "64-bit"));
        int index = 0;
        for (long rest = mask; rest != 0; rest &= rest - 1) {
            String name = registerNames.name(Long.numberOfTrailingZeros(rest));
            out.put(".... ")
                    .put(name)
                    .repeat(' ', 5 - name.length())
                    .put(" 0x")
                    .put(word(bytes.i64(at + 8 * index++)))
                    .put('\n');
        }
    }

    private void line(boolean present, String text) {
        if (present) {
            out.put(text).put('\n');
        }
    }

    private static String word(long value) {
        return HexFormat.of().toHexDigits(value);
    }
}
