package dev.pugmark.export.archive;

import dev.pugmark.machine.image.Location;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.SampleConsumer;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.stack.frame.Stack;
import it.unimi.dsi.fastutil.objects.Object2LongOpenHashMap;

/** Looks up every address of each sample, which makes the pass open every file that a command could need. */
final class Visitor implements SampleConsumer<Boolean> {
    /** For each place that was seen, the samples that fell on it. */
    final Object2LongOpenHashMap<Location> places = new Object2LongOpenHashMap<>();

    @Override
    public void accept(ResolvedSample sample) {
        visit(sample.location(), sample.count());
        Stack stack = sample.stack();
        for (int i = 0; i < stack.size(); i++) {
            visit(stack.location(i), 0);
        }
        SampleReader fields = sample.fields();
        for (int i = 0; i < fields.branchCount; i++) {
            visit(at(sample, fields.branchFrom(i)), 0);
            visit(at(sample, fields.branchTo(i)), 0);
        }
        if (fields.address != 0) {
            Location _ = at(sample, fields.address);
        }
    }

    @Override
    public Boolean finishBatch() {
        return true;
    }

    private static Location at(ResolvedSample sample, long address) {
        return sample.locator().anywhere(sample.task(), sample.fields().mode(), address, sample.fields().time);
    }

    private void visit(Location location, long samples) {
        int known = places.size();
        places.addTo(location, samples);
        if (places.size() > known) {
            location.source(0);
        }
    }
}
