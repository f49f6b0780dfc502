package dev.pugmark.export.text.report;

import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.SampleConsumer;
import dev.pugmark.recording.records.SampleReader;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/** The physical pages that samples reached through more than one virtual address, or from more than one process. */
public final class SharedPages {
    private static final int PAGES_SHOWN = 50;
    private static final int VIEWS_SHOWN = 8;
    private static final long PAGE_MASK = -4096;

    /** One way to a page. {@code page} is 0 where virtual addresses were not recorded. */
    private record View(int pid, long page, String comm) {}

    private record Access(long physicalPage, View view) {}

    private static final Comparator<View> ORDER =
            Comparator.comparingInt(View::pid).thenComparing(View::page, Long::compareUnsigned);

    private final Long2ObjectOpenHashMap<View> firstViews = new Long2ObjectOpenHashMap<>();
    private final Map<Long, SortedSet<View>> shared = new TreeMap<>();

    private SharedPages() {}

    /** Empty if no sample has a physical address. */
    public static String of(OpenRecording recording) {
        SharedPages pages = new SharedPages();
        recording.pass().run(Accesses::new, batch -> batch.forEach(pages::add));
        return pages.firstViews.isEmpty() ? "" : pages.text();
    }

    private void add(Access access) {
        View first = firstViews.putIfAbsent(access.physicalPage(), access.view());
        if (first != null && ORDER.compare(first, access.view()) != 0) {
            Collections.addAll(
                    shared.computeIfAbsent(access.physicalPage(), _ -> new TreeSet<>(ORDER)), first, access.view());
        }
    }

    private String text() {
        TextBuffer out = new TextBuffer()
                .put("# Physical pages reached through several virtual addresses or processes: " + shared.size()
                        + " of " + firstViews.size() + "\n");
        if (!shared.isEmpty()) {
            out.put("# A page that was freed and used again is among them.\n#\n");
        }
        shared.entrySet().stream()
                .sorted(Comparator.comparingInt(page -> -page.getValue().size()))
                .limit(PAGES_SHOWN)
                .forEach(page -> {
                    out.put("  0x").put(HexFormat.of().toHexDigits(page.getKey()));
                    page.getValue().stream()
                            .limit(VIEWS_SHOWN)
                            .forEach(view -> out.put("  ")
                                    .name(view.comm())
                                    .put('/')
                                    .decimal(view.pid(), 0)
                                    .put(view.page() == 0 ? "" : "@0x" + Long.toHexString(view.page())));
                    out.put(
                            page.getValue().size() > VIEWS_SHOWN
                                    ? "  and " + (page.getValue().size() - VIEWS_SHOWN) + " more\n"
                                    : "\n");
                });
        return out.put(
                        shared.size() > PAGES_SHOWN
                                ? "# and " + (shared.size() - PAGES_SHOWN)
                                        + " more; --sort phys_page,tgid,page has all\n"
                                : "")
                .toString();
    }

    private static final class Accesses implements SampleConsumer<List<Access>> {
        private List<Access> batch = new ArrayList<>();

        @Override
        public void accept(ResolvedSample sample) {
            SampleReader fields = sample.fields();
            if (fields.physicalAddress != 0) {
                batch.add(new Access(
                        fields.physicalAddress & PAGE_MASK,
                        new View(
                                sample.task().pid(),
                                fields.address & PAGE_MASK,
                                sample.task().comm())));
            }
        }

        @Override
        public List<Access> finishBatch() {
            List<Access> finished = batch;
            batch = new ArrayList<>();
            return finished;
        }
    }
}
