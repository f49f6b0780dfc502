package dev.pugmark.analysis.report;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.profile.SourceText;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Location;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.stack.frame.Frame;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The columns of a report on branch stacks, in which every recorded branch counts once. */
public final class BranchKeys {
    private static final List<SortKey> ALL = List.of(
            key(
                    "dso_from",
                    "Source Shared Object",
                    sample -> end(sample, true).image().shortName()),
            key(
                    "dso_to",
                    "Target Shared Object",
                    sample -> end(sample, false).image().shortName()),
            key(
                    "symbol_from",
                    "Source Symbol",
                    sample -> SortKey.symbol(Frame.at(end(sample, true), true).getLast())),
            key(
                    "symbol_to",
                    "Target Symbol",
                    sample -> SortKey.symbol(Frame.at(end(sample, false), true).getLast())),
            key("addr_from", "Source Address", sample -> address(end(sample, true))),
            key("addr_to", "Target Address", sample -> address(end(sample, false))),
            key("srcline_from", "From Source:Line", sample -> line(end(sample, true))),
            key("srcline_to", "To Source:Line", sample -> line(end(sample, false))),
            key(
                    "mispredict",
                    "Branch Mispredicted",
                    sample -> flag(sample, 0, 1) != 0 ? "Y" : flag(sample, 1, 1) != 0 ? "N" : "N/A"),
            key(
                    "cycles",
                    "Basic Block Cycles",
                    sample -> flag(sample, 4, 16) == 0 ? "-" : Integer.toString(flag(sample, 4, 16))));

    private BranchKeys() {}

    /** {@code list} is that of {@code --sort}, if it was given. */
    public static List<SortKey> parse(@Nullable String list) {
        List<SortKey> keys = new ArrayList<>();
        for (String word : (list == null ? "comm,dso_from,symbol_from,symbol_to,cycles" : list).split("[, ]+", -1)) {
            String name = word.replace("sym_", "symbol_");
            keys.add(ALL.stream()
                    .filter(key -> key.name().equals(name))
                    .findFirst()
                    .orElseGet(() -> ofContext(name)));
        }
        return keys;
    }

    private static SortKey ofContext(String name) {
        for (SortKey key : List.of(SortKey.COMM, SortKey.PID, SortKey.TID, SortKey.TGID, SortKey.CPU, SortKey.TIME)) {
            if (key.name().equals(name)) {
                return key;
            }
        }
        throw new PugmarkException(
                "the sort key '" + name + "' is not supported with -b; choose from comm, pid, tid, tgid, cpu, time, "
                        + ALL.stream().map(SortKey::name).collect(Collectors.joining(", ")));
    }

    private static SortKey key(String name, String title, Function<ResolvedSample, String> text) {
        return new SortKey(name, title, null, null, text);
    }

    private static Location end(ResolvedSample sample, boolean isSource) {
        return sample.branchEnd(isSource);
    }

    /** The same wherever the binary was loaded. */
    private static String address(Location location) {
        Symbol symbol = location.symbol();
        Frame.Code frame = Frame.at(location, false).getLast();
        return symbol == null
                ? SortKey.symbol(frame, SourceText.inImage(location))
                : SortKey.symbol(frame, symbol.name() + "+0x" + Long.toHexString(location.offsetInSymbol()));
    }

    private static String line(Location location) {
        return SourceText.line(location, location.source(0));
    }

    private static int flag(ResolvedSample sample, int firstBit, int bits) {
        return sample.fields().branchFlag(sample.branch(), firstBit, bits);
    }
}
