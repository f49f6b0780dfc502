package dev.pugmark.machine.state;

import dev.pugmark.recording.records.Misc;
import org.jspecify.annotations.Nullable;

/**
 * One thread at one moment. Immutable, and the same object for as long as nothing about it changes.
 *
 * @param guestKernel of the virtual machine that its process runs, if it runs one
 * @param guest set for a process inside a virtual machine. The ids are then those of the host's thread that runs it, and the spaces the guest's
 */
public record Task(
        int pid,
        int tid,
        String comm,
        AddressSpace user,
        AddressSpace kernel,
        AddressSpace guestKernel,
        @Nullable Guest guest) {
    public Task(int pid, int tid, String comm, AddressSpace user, AddressSpace kernel, AddressSpace guestKernel) {
        this(pid, tid, comm, user, kernel, guestKernel, null);
    }

    /** The mappings in which an address of a {@link Misc} mode has its meaning. */
    public AddressSpace space(int mode) {
        return switch (mode) {
            case Misc.USER -> user;
            case Misc.KERNEL -> kernel;
            case Misc.GUEST_KERNEL -> guestKernel;
            case Misc.GUEST_USER -> guest == null ? AddressSpace.EMPTY : user;
            default -> AddressSpace.EMPTY;
        };
    }

    public Task withUser(AddressSpace space) {
        return new Task(pid, tid, comm, space, kernel, guestKernel, guest);
    }
}
