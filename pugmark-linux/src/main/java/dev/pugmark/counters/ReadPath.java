package dev.pugmark.counters;

/**
 * How counters are being read.
 *
 * @param userMode true for an instruction in user mode, false for a system call
 * @param reason the instruction in use, or why it cannot be used and what would allow it
 */
public record ReadPath(boolean userMode, String reason) {}
