package dev.pugmark.linux.hotspot;

import dev.pugmark.linux.runtime.ProcessMemory;

/**
 * Judges whether what was read from the JVM is what was there when the sample was taken. The memory of a method or of
 * its code is reused only after a collection that starts when it is off the stack; a method's, only if that unloads
 * classes. So the JVM's counts of both are watched. Times are those of {@link System#nanoTime}.
 */
final class Freshness {
    private static final String UNLOADED_CLASSES = "java.cls.unloadedClasses";
    private static final int MOST_COUNTERS = 4096;
    /** A JVM that unloaded classes this shortly before it ended may have done so again. */
    private static final long RECENT_NANOS = 1_000_000_000;

    enum Verdict {
        CONFIRMED,
        /** Nothing speaks against it. */
        UNCONFIRMED,
        /** Something else may well have been there, so its name is not given. */
        SUSPECT
    }

    /** Something that was read from the JVM, and is kept. */
    static class Reading {
        long firstRead;
        long lastRead;
        long unloadsAtLastRead;
        /** An unloaded method keeps its bytes for a while, and its place is then taken with no count changing. */
        boolean wasAlive;
        /** Whether it is in the archive of shared classes, where nothing ever takes another's place. */
        boolean isPermanent;
        /** Whether something else is known to have been in its place. */
        boolean isSuccessor;
    }

    private static final class Count {
        long value = -1;
        long since;
        boolean wasSeenToChange;

        void update(long now, long newValue) {
            if (newValue != value) {
                wasSeenToChange = value != -1;
                value = newValue;
                since = now;
            }
        }

        boolean isUnchangedSince(long time) {
            return value == 0 || (value > 0 && time - since >= 0);
        }
    }

    private final ProcessMemory memory;
    private final VmTables tables;
    private final int collectionsOffset;
    private final Count collections = new Count();
    private final Count unloads = new Count();
    private long collectionsAt;
    private long unloadsAt;
    private long lastPoll;
    private long notBefore;
    private long notAfter;

    Freshness(ProcessMemory memory, VmTables tables) {
        this.memory = memory;
        this.tables = tables;
        collectionsOffset = tables.offset("CollectedHeap::_total_collections");
        findCounters();
    }

    /** A JVM that is starting has not made them yet. Under {@code -XX:-UsePerfData} it counts no classes. */
    void findCounters() {
        long heap = tables.pointer("Universe::_collectedHeap");
        collectionsAt = heap == 0 ? 0 : heap + collectionsOffset;
        long prologue = unloadsAt != 0 ? 0 : tables.pointer("PerfMemory::_prologue");
        int count = prologue == 0 ? 0 : memory.i32(prologue + tables.offset("PerfDataPrologue::num_entries"));
        long entry = count == 0 ? 0 : prologue + memory.i32(prologue + tables.offset("PerfDataPrologue::entry_offset"));
        for (int i = 0; i < Math.min(count, MOST_COUNTERS) && unloadsAt == 0; i++) {
            if (memory.text(entry + memory.i32(entry + tables.offset("PerfDataEntry::name_offset")))
                    .equals(UNLOADED_CLASSES)) {
                unloadsAt = entry + memory.i32(entry + tables.offset("PerfDataEntry::data_offset"));
                unloads.value = -1;
            }
            entry += memory.i32(entry + tables.offset("PerfDataEntry::entry_length"));
        }
        poll();
    }

    void beginSample(long earliest, long latest) {
        notBefore = earliest;
        notAfter = latest;
        if (lastPoll - latest < 0) {
            poll();
        }
    }

    /** Call it right after the reading, so that the counts cover the time that it took. */
    void noteFirstRead(Reading reading) {
        long before = lastPoll;
        poll();
        reading.firstRead = System.nanoTime();
        noteRead(reading);
        // This thread may have lost its core after the reading, which then says nothing of the time since.
        reading.lastRead = before;
    }

    /** Call it when the same was found again. */
    void noteRead(Reading reading) {
        reading.lastRead = lastPoll;
        reading.unloadsAtLastRead = unloads.value;
        reading.wasAlive = unloads.isUnchangedSince(notBefore);
    }

    boolean wasReadSinceSample(Reading reading) {
        return reading.lastRead - notAfter >= 0;
    }

    /** Whether no class has gone since the last reading. Redefined methods go too, so that holds only for a while. */
    boolean classesStayed(Reading reading) {
        return reading.wasAlive
                && reading.unloadsAtLastRead == unloads.value
                && notAfter - reading.lastRead < RECENT_NANOS;
    }

    /** @param mayBeNewCode whether it is code that could have been installed after the sample */
    Verdict judge(Reading reading, boolean mayBeNewCode) {
        boolean countsClasses = unloadsAt != 0;
        if (reading.isPermanent) {
            return Verdict.CONFIRMED;
        } else if (lastPoll - notAfter < 0 || (memory.hasEnded() && !wasReadSinceSample(reading))) {
            boolean wasUnloading = unloads.wasSeenToChange && lastPoll - unloads.since < RECENT_NANOS;
            return countsClasses && (wasUnloading || reading.unloadsAtLastRead != unloads.value)
                    ? Verdict.SUSPECT
                    : Verdict.UNCONFIRMED;
        } else if (notBefore - reading.firstRead >= 0) {
            return Verdict.CONFIRMED;
        } else if (!unloads.isUnchangedSince(notBefore)) {
            return reading.isSuccessor || countsClasses ? Verdict.SUSPECT : Verdict.UNCONFIRMED;
        } else if (mayBeNewCode && reading.isSuccessor) {
            return collections.isUnchangedSince(notBefore) ? Verdict.UNCONFIRMED : Verdict.SUSPECT;
        }
        return Verdict.CONFIRMED;
    }

    private void poll() {
        long start = System.nanoTime();
        try {
            long collected = collectionsAt == 0 ? 0 : Integer.toUnsignedLong(memory.i32(collectionsAt));
            long unloaded = unloadsAt == 0 ? collected : memory.word(unloadsAt);
            long now = System.nanoTime();
            collections.update(now, collected);
            unloads.update(now, unloaded);
            lastPoll = start;
        } catch (ProcessMemory.Unreadable ended) {
            // The last poll stays older than the sample, which is what judge goes by.
        }
    }
}
