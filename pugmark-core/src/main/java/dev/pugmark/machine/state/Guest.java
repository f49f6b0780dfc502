package dev.pugmark.machine.state;

/**
 * A process inside a virtual machine, on one virtual CPU.
 *
 * @param pid as the guest knows it; -1 if it was not traced
 * @param number tells it from all others in its recording
 */
public record Guest(int pid, int number) {}
