package dev.pugmark.counters;

import dev.pugmark.linux.count.KernelOverride;
import dev.pugmark.linux.count.SamplePump;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.open.OpenEvents;
import dev.pugmark.linux.open.Opener;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.CallchainMarker;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.SampleType;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;

/**
 * Samples an event, and hands each sample to a callback on a thread of its own. It runs until it is closed, even if
 * nothing refers to it.
 *
 * {@snippet :
 * try (var sampler = Sampler.of("cpu-clock").frequency(1000).start(sample -> seen.add(sample))) {
 *     work();
 * }
 * }
 */
public final class Sampler implements AutoCloseable {
    private final Counters counters;
    private final SamplePump pump;

    private Sampler(Counters counters, SamplePump pump) {
        this.counters = counters;
        this.pump = pump;
    }

    /**
     * Begins to describe a sampler of one event, in perf's syntax.
     *
     * @param event the event
     * @return a builder with the defaults
     */
    public static Builder of(String event) {
        return new Builder(event);
    }

    /** {@return the sampled event's counters, through which it can also be paused} Closing either closes both. */
    public Counters counters() {
        return counters;
    }

    /** {@return the samples that the kernel has dropped so far, because the callback did not keep up} */
    public long lost() {
        return pump.lost();
    }

    /**
     * Stops sampling, and returns when the callback has had every sample, even on an interrupted thread. If the
     * callback threw, it got no more, and that exception is thrown here.
     */
    @Override
    public void close() {
        counters.close();
    }

    /**
     * What to sample. The default is the calling thread, at the rate of the event's {@code period} or {@code freq} term, or
     * else 1,000 times a second.
     */
    public static final class Builder {
        private static final int MONOTONIC_CLOCK = 1;
        private static final int USUAL_FREQUENCY = 1000;

        private final String event;
        private Subject subject = Subject.thisThread();
        private boolean byFrequency;
        private long rate;
        private long fields = SampleType.IP | SampleType.TID | SampleType.TIME | SampleType.CPU;
        private int pages;

        private Builder(String event) {
            this.event = event;
        }

        /**
         * Whose events are sampled. The callback's thread is not, unless whole CPUs are.
         *
         * @param subject threads, a process, CPUs or a control group
         * @return this builder
         */
        public Builder subject(Subject subject) {
            this.subject = subject;
            return this;
        }

        /**
         * Takes about this many samples in each second that the subject runs.
         *
         * @param hertz above zero
         * @return this builder
         */
        public Builder frequency(long hertz) {
            return rate(true, hertz);
        }

        /**
         * Takes one sample in this many events.
         *
         * @param events above zero
         * @return this builder
         */
        public Builder period(long events) {
            return rate(false, events);
        }

        /**
         * Adds the stack.
         *
         * @return this builder
         */
        public Builder callchains() {
            return field(SampleType.CALLCHAIN);
        }

        /**
         * Adds the virtual address that was accessed.
         *
         * @return this builder
         */
        public Builder dataAddresses() {
            return field(SampleType.ADDR);
        }

        /**
         * Adds the physical address that was accessed, with or without the virtual one.
         *
         * @return this builder
         */
        public Builder physicalAddresses() {
            return field(SampleType.PHYS_ADDR);
        }

        /**
         * The size of each ring, a power of two. By default it suits the locked-memory limit.
         *
         * @param pages the size in pages of memory
         * @return this builder
         */
        public Builder ringPages(int pages) {
            this.pages = pages;
            return this;
        }

        /**
         * Starts sampling. Samples come in order of time for each CPU.
         *
         * @param callback receives each sample
         * @return the running sampler, to be closed after use
         */
        public Sampler start(Consumer<EventSample> callback) {
            Kernel kernel = KernelOverride.current();
            List<String> remarks = new ArrayList<>();
            List<EventGroup> groups = groups();
            // Started before the events exist, so that its thread does not inherit them.
            SamplePump pump = new SamplePump(kernel, (sample, attr) -> callback.accept(convert(sample, attr)));
            OpenEvents events = null;
            try {
                events = subject.open(new Opener(kernel, remarks::add), groups, true);
                pump.attach(events, pages);
                Counters counters = new Counters(events, subject, kernel, remarks, pump::close);
                pump.keepReachable(counters);
                counters.resume();
                return new Sampler(counters, pump);
            } catch (RuntimeException e) {
                pump.close();
                if (events != null) {
                    events.close();
                }
                throw e;
            }
        }

        private List<EventGroup> groups() {
            List<EventGroup> groups = new ArrayList<>();
            for (EventGroup group : Counters.parse(subject, event)) {
                if (group.members().size() > 1
                        || (!groups.isEmpty() && group.leader().cpus().isEmpty())) {
                    throw new IllegalArgumentException("a sampler takes one event, and " + event + " is several");
                }
                groups.add(group.map(this::withRate)
                        .map(spec -> spec
                                // With PERIOD in the sample, a software event ignores its period and samples every
                                // time.
                                .with(
                                        AttrField.SAMPLE_TYPE,
                                        fields | (spec.attr().is(AttrField.FREQ) ? SampleType.PERIOD : 0))
                                .plus(AttrField.READ_FORMAT, SampleType.READ_LOST)
                                .with(AttrField.USE_CLOCKID, 1)
                                .with(AttrField.CLOCKID, MONOTONIC_CLOCK)));
            }
            return groups;
        }

        private EventSpec withRate(EventSpec spec) {
            if (rate != 0) {
                return spec.with(AttrField.FREQ, byFrequency).with(AttrField.SAMPLE_PERIOD, rate);
            }
            return spec.isSampling()
                    ? spec
                    : spec.with(AttrField.FREQ, 1).with(AttrField.SAMPLE_PERIOD, USUAL_FREQUENCY);
        }

        private Builder rate(boolean frequency, long value) {
            if (value <= 0) {
                throw new IllegalArgumentException("a frequency or period must be above zero, not " + value);
            }
            byFrequency = frequency;
            rate = value;
            return this;
        }

        private Builder field(long field) {
            fields |= field;
            return this;
        }

        private static EventSample convert(SampleReader sample, EventAttr attr) {
            List<Long> callchain = new ArrayList<>();
            for (int i = 0; attr.samples(SampleType.CALLCHAIN) && i < sample.callchainLength; i++) {
                if (!CallchainMarker.is(sample.callchain(i))) {
                    callchain.add(sample.callchain(i));
                }
            }
            return new EventSample(
                    sample.pid,
                    sample.tid,
                    sample.cpu,
                    sample.time,
                    attr.samples(SampleType.PERIOD) ? sample.period : attr.get(AttrField.SAMPLE_PERIOD),
                    sample.ip,
                    known(attr.samples(SampleType.ADDR), sample.address),
                    known(attr.samples(SampleType.PHYS_ADDR), sample.physicalAddress),
                    List.copyOf(callchain));
        }

        private static OptionalLong known(boolean sampled, long address) {
            return sampled && address != 0 ? OptionalLong.of(address) : OptionalLong.empty();
        }
    }
}
