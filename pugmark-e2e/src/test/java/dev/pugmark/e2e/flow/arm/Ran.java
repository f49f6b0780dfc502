package dev.pugmark.e2e.flow.arm;

/**
 * One instruction that ran.
 *
 * @param resume the next instruction in its own program
 * @param exception the type of the one that follows it; 0 for none
 * @param callsOut whether that is yet to be handled, by a kernel further out
 */
record Ran(Who who, long address, long resume, int exception, boolean callsOut) {
    static final int CALL = 2;
    static final int INTERRUPT = 14;

    /** {@code tid} is the host's thread; {@code guestPid} is 0 in the host. */
    record Who(int tid, int guestPid, int level, Binary code) {
        Who inKernel(Binary kernel, int kernelLevel, boolean isGuests) {
            return new Who(tid, isGuests ? guestPid : 0, kernelLevel, kernel);
        }
    }

    String mnemonic() {
        return who.code.at(address).mnemonic();
    }

    Ran followedBy(int type, boolean isOpen) {
        return new Ran(who, address, resume, type, isOpen);
    }
}
