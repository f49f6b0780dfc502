package dev.pugmark.trace.pt;

/** The processor's stack of return addresses, which loses the oldest when it is full. */
final class Returns {
    static final int SIZE = 64;

    final long[] addresses = new long[SIZE];
    /** For each address, its site in the {@link PathGraph} if it has one. */
    final int[] sites = new int[SIZE];

    /** The index of the newest. */
    int top;

    int count;

    void push(long address) {
        push(address, PathGraph.UNKNOWN);
    }

    void push(long address, int site) {
        top = (top + 1) & (SIZE - 1);
        addresses[top] = address;
        sites[top] = site;
        count += count < SIZE ? 1 : 0;
    }

    /** 0 if the stack is empty. */
    long top() {
        return count == 0 ? 0 : addresses[top];
    }

    int topSite() {
        return count == 0 ? PathGraph.UNKNOWN : sites[top];
    }

    void pop() {
        if (count > 0) {
            count--;
            top = (top - 1) & (SIZE - 1);
        }
    }
}
