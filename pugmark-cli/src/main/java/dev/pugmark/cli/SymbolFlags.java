package dev.pugmark.cli;

import dev.pugmark.PugmarkException;
import dev.pugmark.machine.image.KernelHints;
import dev.pugmark.machine.image.SymbolOptions;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.trace.flow.GivenImage;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The flags that say where names and code are. */
final class SymbolFlags {
    @Option(
            names = "--symfs",
            paramLabel = "DIR",
            description = "Look for binaries under DIR, as a tree or a flat folder.")
    private @Nullable Path symfs;

    @Option(
            names = "--image",
            paramLabel = "FILE[:OFFSET:SIZE][@ADDRESS]",
            description =
                    "For a hardware trace: code that ran, with numbers in hex. An ELF file or objdump -d listing alone is at its link address. Repeatable.")
    private List<String> images = new ArrayList<>();

    @Option(
            names = {"-k", "--vmlinux"},
            paramLabel = "FILE",
            description = "The kernel's ELF file, or its vmlinuz. For a trace, an objdump -d listing will do.")
    private @Nullable Path vmlinux;

    @Option(
            names = "--vmlinuz",
            paramLabel = "FILE",
            description = "Beside a vmlinux without relocations, the boot image, which has them.")
    private @Nullable Path vmlinuz;

    @Option(names = "--kallsyms", paramLabel = "FILE", description = "A copy of the recorded machine's /proc/kallsyms.")
    private @Nullable Path kallsyms;

    @Option(
            names = "--kcore",
            paramLabel = "FILE",
            description = "The kernel's live code: a copy of /proc/kcore, or a folder like perf's kcore_dir.")
    private @Nullable Path kcore;

    @Option(
            names = "--kaslr",
            paramLabel = "HEX",
            description = "How far the kernel was moved at boot, if that is not found or is wrong.")
    private @Nullable String kaslr;

    @Option(
            names = "--assume",
            paramLabel = "NAME=VALUE",
            description = "Overrule a decision that kernel patches lists, or give a FILE of them. Repeatable.")
    private List<String> assumptions = new ArrayList<>();

    @Option(
            names = "--boot-options",
            paramLabel = "TEXT",
            description = "The recorded kernel's command line, as evidence of its patches.")
    private @Nullable String bootOptions;

    @Option(
            names = "--cpuinfo",
            paramLabel = "FILE",
            description = "A copy of the recorded machine's /proc/cpuinfo, as evidence of kernel patches.")
    private @Nullable Path cpuinfo;

    @Spec
    private @Nullable CommandSpec spec;

    @Option(names = "--guestvmlinux", paramLabel = "FILE", description = "As --vmlinux, for guests.")
    private @Nullable Path guestVmlinux;

    @Option(names = "--guestkallsyms", paramLabel = "FILE", description = "As --kallsyms, for guests.")
    private @Nullable Path guestKallsyms;

    @Option(
            names = "--guestmount",
            paramLabel = "DIR",
            description =
                    "Each guest's files, as DIR/PID/proc/kallsyms and so on; PID is the host's process that runs it.")
    private @Nullable Path guestMount;

    SymbolOptions options() {
        SymbolOptions.Builder options = new SymbolOptions.Builder();
        options.symfs = symfs;
        options.vmlinux = vmlinux;
        options.kallsyms = kallsyms;
        options.kcore = kcore;
        options.guestVmlinux = guestVmlinux;
        options.guestKallsyms = guestKallsyms;
        options.guestMount = guestMount;
        options.hints = new KernelHints(kaslrOffset(), isForced(), assumptions, bootOptions, cpuinfo, vmlinuz);
        return options.build();
    }

    AnalysisOptions analysis() {
        return AnalysisOptions.defaults().with(options()).withCode(images());
    }

    private List<GivenImage> images() {
        List<GivenImage> given = new ArrayList<>();
        for (String image : images) {
            given.add(GivenImage.parse(image));
        }
        return given;
    }

    /** Whether there is any code for a trace that comes without a recording. */
    boolean namesCode() {
        return !images.isEmpty() || vmlinux != null || kcore != null;
    }

    /** The flag is a {@link ForceFlag}, as commands that look for no names accept it too. */
    private boolean isForced() {
        return spec != null && spec.commandLine().getParseResult().hasMatchedOption("--force");
    }

    private OptionalLong kaslrOffset() {
        if (kaslr == null) {
            return OptionalLong.empty();
        }
        if (!kaslr.matches("(0[xX])?\\p{XDigit}{1,16}")) {
            throw new PugmarkException(
                    "--kaslr takes the traced address minus the one in vmlinux, in hex, as in 0x32200000; not "
                            + kaslr);
        }
        return OptionalLong.of(Long.parseUnsignedLong(kaslr.replaceFirst("^0[xX]", ""), 16));
    }
}
