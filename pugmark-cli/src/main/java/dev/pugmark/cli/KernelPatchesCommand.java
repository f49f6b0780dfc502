package dev.pugmark.cli;

import dev.pugmark.PugmarkException;
import dev.pugmark.machine.image.SymbolOptions;
import dev.pugmark.pass.Traces;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.trace.kernel.KernelPatches;
import dev.pugmark.trace.kernel.PatchListing;
import dev.pugmark.trace.kernel.TraceInput;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        description = {
            "Lists how the traced x86-64 kernel had patched itself, and how sure each decision is.",
            "With --vmlinux and --kcore alone it reads the decisions off the live text. Its text can be edited and given to --assume."
        },
        sortOptions = false)
final class KernelPatchesCommand implements Action {
    @Mixin
    private final PtInputFlags trace = new PtInputFlags();

    @Option(names = "--json", description = "Print JSON, with every site and its bytes for each value.")
    private boolean isJson;

    @Option(names = "--all", description = "Also list the decisions that no traced instruction hangs on.")
    private boolean listsAll;

    @Mixin
    private final SymbolFlags sources = new SymbolFlags();

    @Override
    public int run(Console console) {
        SymbolOptions symbols = sources.options();
        if (trace.packets == null && !trace.recording.isGiven() && symbols.kcore() != null) {
            try (PerfData nothing = Traces.emptyRecording(symbols.kcore().toString())) {
                return print(Traces.withoutTrace(nothing, symbols), true, console);
            }
        }
        return trace.with(sources, console, input -> print(input, listsAll, console));
    }

    private int print(TraceInput input, boolean showsAll, Console console) {
        KernelPatches patches = input.patches();
        if (patches == null) {
            throw new PugmarkException(
                    "the tables of patches are in the kernel's own file, which was not found. Give it with --vmlinux FILE");
        }
        PatchListing listing = new PatchListing(patches);
        console.print(isJson ? listing.json(showsAll) : listing.text(showsAll));
        return 0;
    }
}
