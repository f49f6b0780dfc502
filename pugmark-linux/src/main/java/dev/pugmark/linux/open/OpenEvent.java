package dev.pugmark.linux.open;

import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.ring.Descriptor;
import dev.pugmark.recording.records.AttrField;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One event, with a descriptor for each of its targets. */
public final class OpenEvent {
    /** One descriptor. */
    public record Instance(Target target, Descriptor descriptor) {}

    private final List<Instance> instances = new ArrayList<>();
    private final Map<Target, Descriptor> byTarget = new HashMap<>();
    private final String groupName;
    private EventSpec spec;
    private OpenEvent leader;
    private @Nullable OpenRefusedException refusal;

    OpenEvent(EventSpec spec, String groupName, @Nullable OpenEvent leader) {
        this.spec = spec;
        this.groupName = groupName;
        this.leader = leader == null ? this : leader;
    }

    /** The event as it was opened, after any fall-back. */
    public EventSpec spec() {
        return spec;
    }

    public List<Instance> instances() {
        return instances;
    }

    public @Nullable Descriptor on(Target target) {
        return byTarget.get(target);
    }

    public OpenEvent leader() {
        return leader;
    }

    public boolean isLeader() {
        return leader.equals(this);
    }

    public String groupName() {
        return groupName;
    }

    /** Why the machine does not have this event; null if it does. */
    public @Nullable OpenRefusedException refusal() {
        return refusal;
    }

    void refuse(OpenRefusedException reason) {
        refusal = reason;
    }

    void follow(OpenEvent newLeader) {
        leader = newLeader;
    }

    /** The first descriptor settles the attr; the others must agree with it. */
    Descriptor open(Opener opener, Target target, @Nullable Descriptor leaderDescriptor, boolean onExec) {
        // Members are enabled and wait for their leader.
        EventSpec wanted = spec.with(AttrField.DISABLED, leaderDescriptor == null)
                .with(AttrField.ENABLE_ON_EXEC, leaderDescriptor == null && onExec);
        Descriptor descriptor;
        if (instances.isEmpty()) {
            Opener.Opened opened = opener.open(wanted, target, leaderDescriptor);
            spec = opened.event();
            descriptor = opened.descriptor();
        } else {
            descriptor = opener.openExactly(wanted, target, leaderDescriptor);
        }
        instances.add(new Instance(target, descriptor));
        byTarget.put(target, descriptor);
        return descriptor;
    }

    /** Closes the descriptors on the chosen targets, and forgets them. */
    void discard(Predicate<Target> chosen) {
        for (Instance instance : instances) {
            if (chosen.test(instance.target())) {
                instance.descriptor().close();
                byTarget.remove(instance.target());
            }
        }
        instances.removeIf(instance -> chosen.test(instance.target()));
    }
}
