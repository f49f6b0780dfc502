package dev.pugmark.machine;

import dev.pugmark.records.Misc;

/** One thread at one moment. Immutable, and the same object for as long as nothing about it changes. */
public record Task(int pid, int tid, String comm, AddressSpace user, AddressSpace kernel, AddressSpace guestKernel) {
    /** The mappings in which an address of a {@link Misc} mode has its meaning. */
    public AddressSpace space(int mode) {
        return switch (mode) {
            case Misc.USER -> user;
            case Misc.KERNEL -> kernel;
            case Misc.GUEST_KERNEL -> guestKernel;
            default -> AddressSpace.EMPTY;
        };
    }

    public Task withUser(AddressSpace space) {
        return new Task(pid, tid, comm, space, kernel, guestKernel);
    }
}
