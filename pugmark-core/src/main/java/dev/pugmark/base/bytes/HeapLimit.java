package dev.pugmark.base.bytes;

import dev.pugmark.PugmarkException;

/**
 * How many there may be of something that has to be in the heap all at once. The limit grows with the heap, so a large
 * machine refuses nothing that it could do, and a small one names what is too much before its memory runs out.
 */
public final class HeapLimit {
    private static final long HEAP = Runtime.getRuntime().maxMemory();

    public static final HeapLimit EVENT_IDS = new HeapLimit("event ids", 128);
    public static final HeapLimit UNORDERED_RECORDS = new HeapLimit("runs of records that wait for their order", 96);
    public static final HeapLimit THREADS = new HeapLimit("threads at one time", 512);
    public static final HeapLimit MAPPINGS = new HeapLimit("mappings in one process", 256);
    public static final HeapLimit IMAGES = new HeapLimit("mapped files and generated functions of the kernel", 2048);
    public static final HeapLimit SYMBOLS = new HeapLimit("symbols in one file", 96);
    public static final HeapLimit SECTIONS = new HeapLimit("sections in one file", 1024);
    public static final HeapLimit GENERATED_CODE = new HeapLimit("pieces of generated code", 512);
    public static final HeapLimit ADDRESSES = new HeapLimit("different addresses of code", 256);
    public static final HeapLimit FRAME_NAMES = new HeapLimit("frames that the output tells apart", 1024);
    public static final HeapLimit STACK_NODES = new HeapLimit("different call paths", 96);

    private final String what;
    private final long most;

    /** {@code heapBytesEach} includes the slack of a growing table, and a share for everything else. */
    private HeapLimit(String what, int heapBytesEach) {
        this.what = what;
        most = Math.min(HEAP / heapBytesEach, 1 << 28);
    }

    /** For what the whole run needs. */
    public void check(long count) {
        if (count > most) {
            throw new PugmarkException("the input has " + excess());
        }
    }

    /** For a part of a file, which a caller may do without. */
    public void check(long count, String origin, long offset) {
        if (count > most) {
            throw new DamagedInputException(origin, offset, "there are " + excess());
        }
    }

    private String excess() {
        return "more than " + most + " " + what + ", the limit for a heap of " + (HEAP >> 20)
                + " MB; allow more, as in PUGMARK_JAVA_OPTS=-Xmx" + ((HEAP >> 28) + 1) + "g";
    }
}
