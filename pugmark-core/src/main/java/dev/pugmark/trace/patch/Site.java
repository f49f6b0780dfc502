package dev.pugmark.trace.patch;

import dev.pugmark.base.bytes.Bytes;
import java.util.List;

/** Bytes that are rewritten together: one patch, or several that overlap. */
public final class Site {
    /** The link address. */
    public final long start;

    public final int length;

    private final List<Patch> patches;
    private final Bytes text;
    private final int offset;

    Site(long start, int length, List<Patch> patches, KernelFile.Table text) {
        this.start = start;
        this.length = length;
        this.patches = patches;
        this.text = text.bytes();
        offset = (int) (start - text.address());
    }

    public long end() {
        return start + length;
    }

    /** Before any patch, but relocated. */
    public byte[] unpatched() {
        return text.toArray(offset, length);
    }

    /** It asks only for the decisions that matter, given the answers so far. */
    public SiteText textFor(Choices choices) {
        SiteText result = new SiteText(start, unpatched());
        for (Patch patch : patches) {
            patch.rule().apply(patch.address(), result, choices);
        }
        return result;
    }

    /** The one to name for the site: a paravirt call is often an alternative as well. */
    public Mechanism mechanism() {
        Patch widest = patches.getFirst();
        for (Patch patch : patches) {
            boolean wins = patch.length() > widest.length()
                    || (patch.length() == widest.length()
                            && (patch.mechanism() == Mechanism.PARAVIRT || patch.mechanism() == Mechanism.STATIC_CALL));
            widest = wins ? patch : widest;
        }
        return widest.mechanism();
    }
}
