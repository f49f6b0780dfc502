package dev.pugmark.cli;

import dev.pugmark.PugmarkException;
import dev.pugmark.recording.perfdata.Bare;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.trace.kernel.KernelPatches;
import dev.pugmark.trace.kernel.PatchListing;
import dev.pugmark.trace.kernel.TraceInput;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        description = {
            "Lists how the traced x86-64 kernel had patched itself, and how sure each decision is.",
            "With --vmlinux and --kcore alone it reads the decisions off the live text. Its text can be edited and given to --assume."
        })
final class KernelPatchesCommand implements Action {
    @Mixin
    private final InputOption trace = new InputOption();

    @Mixin
    private final JsonFlag json = new JsonFlag();

    @Option(names = "--all", description = "Also list the decisions that no traced instruction hangs on.")
    private boolean listsAll;

    @Mixin
    private final SymbolFlags sources = new SymbolFlags();

    @Override
    public int run(Console console) {
        Path kcore = trace.isGiven() ? null : sources.options().kcore();
        Input input = kcore != null ? Input.of(kcore, new Bare.KernelAlone()) : trace.input(console);
        return InputOption.withTrace(
                input, sources, console, recording -> print(recording.trace(), listsAll || kcore != null, console));
    }

    private int print(TraceInput input, boolean showsAll, Console console) {
        KernelPatches patches = input.patches();
        if (patches == null) {
            throw new PugmarkException(
                    "the tables of patches are in the kernel's own file, which was not found. Give it with --vmlinux FILE");
        }
        PatchListing listing = new PatchListing(patches);
        console.print(json.isGiven ? listing.json(showsAll) : listing.text(showsAll));
        return 0;
    }
}
