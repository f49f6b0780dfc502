package dev.pugmark.analysis.report;

import dev.pugmark.analysis.profile.Context;
import org.jspecify.annotations.Nullable;

/** A part of a profile: one thread's samples, one binary's frames, or both. Null stands for all. */
public record Zoom(@Nullable Integer tid, @Nullable String binary) {
    public static final Zoom NONE = new Zoom(null, null);

    public boolean allows(Context context) {
        return tid == null || tid == context.tid();
    }

    boolean allows(FrameKey place) {
        return binary == null || binary.equals(place.image());
    }
}
