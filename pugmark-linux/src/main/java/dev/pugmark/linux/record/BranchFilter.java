package dev.pugmark.linux.record;

import dev.pugmark.PugmarkException;
import dev.pugmark.recording.records.SampleType;
import java.util.List;
import java.util.Locale;

/** The value of {@code -j}: which taken branches the processor records. */
public final class BranchFilter {
    public static final long ANY = 1 << 3;

    /** User mode, as a call stack, without flags and cycles. */
    static final long USER_CALL_STACK = 1 | SampleType.BRANCH_CALL_STACK | 1 << 14 | 1 << 15;

    private static final long PRIVILEGE_LEVELS = 7;

    /** In the order of their bits. */
    private static final List<String> NAMES = List.of(("u k hv any any_call any_ret ind_call abort_tx in_tx no_tx cond"
                    + " stack ind_jmp call no_flags no_cycles save_type hw_index priv counter")
            .split(" ", -1));

    private BranchFilter() {}

    public static long parse(String list) {
        long mask = 0;
        for (String name : list.split(",", -1)) {
            int bit = NAMES.indexOf(name.toLowerCase(Locale.ROOT));
            if (bit < 0) {
                throw new PugmarkException(
                        "unknown branch filter '" + name + "'; choose among " + String.join(", ", NAMES));
            }
            mask |= 1L << bit;
        }
        return (mask & ~PRIVILEGE_LEVELS) == 0 ? mask | ANY : mask;
    }
}
