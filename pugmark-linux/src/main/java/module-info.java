/** Counts and samples events through {@code perf_event_open}. Start at {@link dev.pugmark.counters.Counters}. */
@SuppressWarnings("requires-automatic") // Fastutil has only a name in its manifest.
module dev.pugmark.linux {
    requires transitive dev.pugmark.core;
    requires com.fasterxml.jackson.core;
    requires com.github.luben.zstd_jni;
    requires it.unimi.dsi.fastutil.core;

    exports dev.pugmark.counters;

    provides dev.pugmark.machine.identity.RunningSystem with
            dev.pugmark.linux.keep.ThisSystem;
}
