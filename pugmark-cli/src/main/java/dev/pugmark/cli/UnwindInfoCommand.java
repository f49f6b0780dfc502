package dev.pugmark.cli;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.text.Printable;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.stack.unwind.RuleListing;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(description = "Prints the unwind rules of an ELF file, from each source.")
final class UnwindInfoCommand implements Action {
    @Parameters(paramLabel = "ELF", description = "An executable or a shared library.")
    Path file = Path.of("");

    @Option(names = "--at", paramLabel = "ADDRESS", description = "Only the rules at this link-time address, in hex.")
    @Nullable
    String at;

    @Option(names = "--check", description = "List where SFrame and CFI disagree; the status is 1 if they do.")
    boolean check;

    @Override
    public int run(Console console) {
        Failures.refuseIf(check && at != null, "--check covers the whole file; leave out --at");
        RuleListing listing = new RuleListing(ElfFile.open(file), line -> console.print(line + "\n"), console::report);
        if (check) {
            return listing.printDisagreements() == 0 ? 0 : 1;
        }
        if (at == null) {
            listing.printTables();
        } else {
            listing.printAt(address(at));
        }
        return 0;
    }

    private static long address(String text) {
        try {
            return Long.parseUnsignedLong(text.regionMatches(true, 0, "0x", 0, 2) ? text.substring(2) : text, 16);
        } catch (NumberFormatException e) {
            throw new PugmarkException(
                    "--at takes an address in hex, such as 0x1040, not '" + Printable.of(text) + "'", e);
        }
    }
}
