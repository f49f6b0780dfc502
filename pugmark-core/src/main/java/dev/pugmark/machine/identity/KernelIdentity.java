package dev.pugmark.machine.identity;

import dev.pugmark.binary.symbols.SymbolTable;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Whether a list of symbols can be that of the recorded kernel, on any of its boots. */
public final class KernelIdentity {
    /** KASLR moves a kernel by whole pages, and mostly by far more. */
    private static final long PAGE = 4096;

    /** Up to here a mapping ends at a symbol of the kernel. A longer one covers all that might be its own. */
    private static final long LONGEST_KERNEL = 128L << 20;

    /** Versions of perf end the kernel's mapping at one of these, or at the last symbol. */
    private static final List<String> ENDS = List.of("_etext", "_edata", "_end", "__bss_stop");

    /** Functions that every kernel has, and that any change to it moves. Recordings hold them in this order. */
    public static final List<String> LANDMARKS = List.of("_etext", "schedule", "vfs_read", "do_exit");

    private KernelIdentity() {}

    /** The distance of each of the {@link #LANDMARKS} from the reference symbol; 0 where the list lacks either. */
    public static long[] landmarks(SymbolTable table, String reference) {
        long[] addresses = new long[LANDMARKS.size()];
        OptionalLong start = table.addressOf(reference);
        for (int i = 0; start.isPresent() && i < addresses.length; i++) {
            addresses[i] = table.addressOf(LANDMARKS.get(i)).orElse(start.getAsLong()) - start.getAsLong();
        }
        return addresses;
    }

    /**
     * What speaks against it; null if nothing does.
     *
     * @param start where {@code reference} was; 0 if that is not known
     * @param end where the kernel's mapping ended
     * @param known the true {@link #landmarks}, as far as they are known
     * @param endsAtSymbol whether perf made the mapping
     */
    public static @Nullable String against(
            SymbolTable table, String reference, long start, long end, long[] known, boolean endsAtSymbol) {
        OptionalLong listed = start == 0 ? OptionalLong.empty() : table.addressOf(reference);
        if (listed.isEmpty()) {
            // An excerpt of the right list is of use, if it is of that boot.
            return start == 0 || hasSymbolIn(table, start, end)
                    ? null
                    : "it has no " + reference + ", and no symbol where the kernel was";
        } else if ((listed.getAsLong() - start) % PAGE != 0
                || (listed.getAsLong() >>> 32 == 0) != (start >>> 32 == 0)) {
            return "its " + reference + " is at 0x" + Long.toHexString(listed.getAsLong())
                    + ", from where no boot moves it to the recorded 0x" + Long.toHexString(start);
        }
        long[] own = landmarks(table, reference);
        for (int i = 0; i < Math.min(known.length, own.length); i++) {
            if (own[i] != 0 && known[i] != 0 && own[i] != known[i]) {
                return "its " + LANDMARKS.get(i) + " is " + own[i] + " bytes after " + reference
                        + ", and the recorded kernel's is " + known[i];
            }
        }
        long listedSize = own[0];
        long length = end - start;
        if (!endsAtSymbol || known.length > 0 || listedSize == 0 || length <= 0 || length >= LONGEST_KERNEL) {
            return null;
        }
        for (String name : ENDS) {
            OptionalLong address = table.addressOf(name);
            // Without CONFIG_KALLSYMS_ALL a list has no data, and so cannot be held against a mapping that has.
            if (address.isPresent()
                    ? address.getAsLong() - listed.getAsLong() == length
                    : name.equals("_edata") && length > listedSize) {
                return null;
            }
        }
        return "its code does not end where the recorded kernel does, " + length + " bytes after " + reference;
    }

    private static boolean hasSymbolIn(SymbolTable table, long start, long end) {
        boolean[] found = {false};
        table.forEach((_, address) -> found[0] |= Long.compareUnsigned(address - start, end - start) < 0);
        return found[0];
    }
}
