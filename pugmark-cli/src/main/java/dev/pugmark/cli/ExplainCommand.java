package dev.pugmark.cli;

import dev.pugmark.analysis.disassembly.TraceDisassembler;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.pass.ParallelFlow;
import dev.pugmark.trace.kernel.Divergence;
import dev.pugmark.trace.kernel.Explanation;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Says where an Intel PT trace and the code on disk first disagree, and why.")
final class ExplainCommand implements Action {
    @Mixin
    private final InputOption trace = new InputOption();

    @Option(names = "--all", description = "List every earlier difference, not the first few.")
    private boolean listsAll;

    @Mixin
    private final SymbolFlags sources = new SymbolFlags();

    @Override
    public int run(Console console) {
        Failures.refuseIf(
                trace.bare.packets != null && !sources.namesCode(),
                "the packets say only which way branches went; name the code with --vmlinux FILE, or with --image FILE, which may be an objdump -d listing");
        return InputOption.withTrace(trace.input(console), sources, console, recording -> {
            console.print(new Explanation(new Divergence(
                            recording.trace(), new TraceDisassembler(), decoded -> new ParallelFlow(decoded, 1)))
                    .write(listsAll));
            return 0;
        });
    }
}
