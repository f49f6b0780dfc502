package dev.pugmark.analysis.report;

import dev.pugmark.base.text.Numbers;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.records.DataSource;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.SampleType;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;

/** The sort keys of memory samples. Where perf has the key, ours has its name. */
public final class MemoryKeys {
    static final String ABSENT = "(absent)";
    private static final long SMALL_PAGE = 4096;
    private static final long CACHE_LINE = 64;

    static final List<SortKey> ALL = List.of(
            key("symbol_daddr", "Data Symbol", DataPlace::symbol),
            key("dso_daddr", "Data Object", DataPlace::mapping),
            key("daddr", "Data Address", sample -> hex(sample.fields().address, 1)),
            key("dcacheline", "Data Cacheline", sample -> hex(sample.fields().address, CACHE_LINE)),
            key("page", "Virtual Page", sample -> hex(sample.fields().address, pageSize(sample.fields()))),
            key("phys_daddr", "Data Physical Address", sample -> hex(sample.fields().physicalAddress, 1)),
            key(
                    "phys_page",
                    "Physical Page",
                    sample -> hex(sample.fields().physicalAddress, pageSize(sample.fields()))),
            key("data_page_size", "Data Page Size", sample -> Numbers.pageSize(sample.fields().dataPageSize)),
            key("code_page_size", "Code Page Size", sample -> Numbers.pageSize(sample.fields().codePageSize)),
            key("node", "Node", MemoryKeys::node),
            key(
                    "mem",
                    "Memory access",
                    sample -> DataSource.levelOf(sample.fields().dataSource).strip()),
            key(
                    "op",
                    "Operation",
                    sample ->
                            sample.fields().dataSource == 0 ? "N/A" : DataSource.operation(sample.fields().dataSource)),
            key("snoop", "Snoop", sample -> DataSource.snoop(sample.fields().dataSource)),
            key("tlb", "TLB access", sample -> DataSource.tlbOf(sample.fields().dataSource)),
            key("locked", "Locked", sample -> DataSource.locked(sample.fields().dataSource)),
            key(
                    "blocked",
                    "Blocked",
                    sample -> DataSource.blocked(sample.fields().dataSource).strip()),
            key("local_weight", "Local Weight", sample -> Long.toUnsignedString(sample.fields().weight)),
            key("latency", "Latency", MemoryKeys::latency));

    private MemoryKeys() {}

    /** The code, the data and the mapping in one view, with as much more as the samples have. */
    public static List<SortKey> defaults(List<Event> events) {
        long fields =
                events.stream().mapToLong(event -> event.attr().sampleType()).reduce(0, (a, b) -> a | b);
        boolean hasSource = events.stream()
                .anyMatch(event -> event.attr().samples(SampleType.DATA_SRC)
                        && event.attr().type() != EventAttr.TYPE_SOFTWARE);
        boolean onlyPhysical =
                (fields & (SampleType.ADDR | SampleType.PHYS_ADDR)) == SampleType.PHYS_ADDR && !hasSource;
        return SortKey.parse((hasSource ? "mem,latency," : "") + "symbol,dso,"
                + (onlyPhysical ? "phys_page" : "symbol_daddr,dso_daddr"));
    }

    /** Without a recorded size, pages are taken to be of 4 kB. */
    static long pageSize(SampleReader sample) {
        return Long.bitCount(sample.dataPageSize) == 1 ? sample.dataPageSize : SMALL_PAGE;
    }

    private static SortKey key(String name, String title, Function<ResolvedSample, String> text) {
        return new SortKey(name, title, null, null, text);
    }

    private static String hex(long address, long alignment) {
        return address == 0 ? ABSENT : "0x" + HexFormat.of().toHexDigits(address & -alignment);
    }

    private static String node(ResolvedSample sample) {
        long address = sample.fields().physicalAddress;
        long node = address == 0 ? -1 : sample.header().memoryNodes().nodeOf(address);
        return address == 0 ? ABSENT : node < 0 ? "(not recorded)" : Long.toString(node);
    }

    /** In cycles, by powers of two: exact values would give each sample a row. */
    private static String latency(ResolvedSample sample) {
        long lowest = Long.highestOneBit(sample.fields().weight);
        return lowest <= 1 ? lowest == 0 ? "N/A" : "1" : lowest + "-" + (2 * lowest - 1);
    }
}
