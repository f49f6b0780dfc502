package dev.pugmark.linux.timer;

/** Says how much of one thread's time on a CPU each of its samples stands for. */
final class SampleWeigher {
    /** What the samples of bursts have been given too much or too little is evened out over about this many. */
    private static final int EVENED_OVER = 8;

    private final long interval;
    private long ranAtSample;
    private long ranAtVisit;
    private long visitTime = Long.MIN_VALUE / 2;
    private boolean hasBlocked;
    private long owed;

    /** {@code interval} is the usual time between visits, and {@code ran} the time on a CPU that does not count. */
    SampleWeigher(long interval, long ran) {
        this.interval = interval;
        ranAtSample = ran;
        ranAtVisit = ran;
    }

    void blocked() {
        hasBlocked = true;
    }

    /** After an exec the earlier time is another program's, and another thread's if that one made the call. */
    void restart(long ran) {
        long used = ran - ranAtSample;
        ranAtSample = ran - (used < 0 ? interval : Math.min(used, 2 * interval));
        ranAtVisit = Math.clamp(ranAtVisit, ranAtSample, ran);
        owed = 0;
    }

    /** A visit could have taken a sample, but the thread was not on a CPU. */
    void missed(long time, long ran) {
        visitTime = time;
        ranAtVisit = ran;
    }

    /**
     * A thread that has not blocked is charged what it has used. One that works in bursts is caught in only some of
     * them, by chance, so a catch stands for the time between two visits. To charge it with all the bursts since its
     * last sample would favour the code that runs after short ones.
     */
    long weigh(long time, long ran) {
        long weight = ran - ranAtSample;
        if (hasBlocked) {
            long gap = time - visitTime;
            long chance = gap < 3 * interval ? gap : ran - ranAtVisit;
            owed += weight - chance;
            long evening = Math.max(owed / EVENED_OVER, -chance / 2);
            owed -= evening;
            weight = chance + evening;
        }
        missed(time, ran);
        ranAtSample = ran;
        hasBlocked = false;
        return Math.max(0, weight);
    }
}
