package dev.pugmark.stack.code;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.binary.arch.RegisterRule;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.arch.RuleTable;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.exidx.ExceptionIndex;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The paths through Debian's C library for 32-bit Arm, which is stripped, against its own exception index. No path leads to the landing pads of exceptions, hence some differences. */
class ArmPathsTest {
    private static final Pattern CALL =
            Pattern.compile("^ *(\\p{XDigit}+):\\t(\\p{XDigit}{4} \\p{XDigit}{4}|\\p{XDigit}{8}) *\\tblx?\\t");

    @TempDir
    Path folder;

    @Test
    void agreesWithTheIndexAtCalls() {
        Path file = Prerequisites.installed("/usr/arm-linux-gnueabihf/lib/libc.so.6", "libc6-armhf-cross");
        ElfFile elf = ElfFile.open(file);
        RuleTable index = requireNonNull(ExceptionIndex.of(elf, Architectures.ARM));
        CodeReader reader = new CodeReader(elf, Architectures.ARM, _ -> -1);
        int calls = 0; // A fifth of them, for speed.
        int declined = 0;
        List<String> wrong = new ArrayList<>();
        for (String line : Run.in(folder, "arm-linux-gnueabihf-objdump", "-d", "-j.text", file)
                .succeeded()
                .lines()) {
            Matcher call = CALL.matcher(line);
            long address = call.find() ? Long.parseLong(call.group(1), 16) + 3 : 0;
            Rule table = index.ruleAt(address);
            if (address / 2 % 5 == 0 && table != null && table.returnAddress().kind() == RegisterRule.Kind.SAVED) {
                CodeRule read = reader.ruleAlongPath(address, true, -1, -1, () -> new References(elf));
                calls++;
                if (read == null) {
                    declined++;
                } else if (table.cfa().base() == read.rule().cfa().base()
                        && !slots(table).equals(slots(read.rule()))) {
                    wrong.add(Long.toHexString(address) + ": " + slots(table) + ", read " + slots(read.rule()));
                }
            }
        }
        assertThat(calls).isGreaterThan(600);
        assertThat(declined).isLessThan(calls / 30);
        assertThat(wrong).hasSizeLessThan(calls / 100);
    }

    private static List<Long> slots(Rule rule) {
        RegisterRule returnAddress = rule.returnAddress();
        return List.of(
                rule.cfa().offset(),
                returnAddress.offset()
                        + (returnAddress.base() == RegisterRule.CFA ? rule.cfa().offset() : 0));
    }
}
