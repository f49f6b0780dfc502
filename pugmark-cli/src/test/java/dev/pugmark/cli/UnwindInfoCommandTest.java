package dev.pugmark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UnwindInfoCommandTest {
    private static Path program(String name) {
        return Prerequisites.corpus("unwind/" + name + "/symfs/tmp/chains/chains");
    }

    @ParameterizedTest
    @ValueSource(strings = {"x86_64-sframe-v2", "x86_64-sframe-v3"})
    void checkFindsTheWrongEntryForPltGotAndNothingElse(String name) {
        Run run = Pugmark.run("unwind-info", "--check", program(name));
        assertThat(run.status()).isEqualTo(1);
        assertThat(run.out())
                .contains(" .plt.got\n  sframe     cfa=rsp+16 ", "\n  cfi        cfa=rsp+8 ", "in 1 range.");
    }

    @Test
    void checkPassesWhereTheTablesAgree(@TempDir Path folder) {
        Run.in(
                        folder,
                        Prerequisites.tool("aarch64-linux-gnu-gcc"),
                        "-O2",
                        "-Wa,--gsframe",
                        "-shared",
                        "-fPIC",
                        "-o",
                        "lib.so",
                        Prerequisites.corpus("unwind/src/libchains.c"))
                .succeeded();
        assertThat(Pugmark.run("unwind-info", "--check", folder.resolve("lib.so"))
                        .lines())
                .singleElement()
                .asString()
                .matches(".* describe \\d{3,} bytes .* in 0 ranges.");
    }

    @Test
    void showsEachSourceAtAnAddress() {
        assertThat(Pugmark.run("unwind-info", program("x86_64-fp"), "--at", "0x15c1")
                        .lines())
                .containsExactly(
                        "0x15c1 churn_mid+0x1",
                        "  sframe     none",
                        "  cfi        none",
                        "  code       cfa=rsp+16 ra=[cfa-8] fp=[cfa-16]",
                        "  fp         cfa=rbp+16 ra=[cfa-8] fp=[cfa-16]  (does not hold here)");
    }

    @Test
    void listsWholeTables() {
        assertThat(Pugmark.run("unwind-info", program("s390x-sframe-v3")).lines())
                .contains(
                        ".sframe:",
                        "  0x910..0x936  cfa=r15+160 ra=r14 fp=same  <main>",
                        ".eh_frame:",
                        ".debug_frame: none");
    }

    @Test
    void saysWhatIsWrongWithItsInput() {
        assertRefused("not an ELF file", "unwind-info", Prerequisites.corpus("unwind/README.md"));
        assertRefused("no SFrame section", "unwind-info", "--check", program("x86_64-cfi"));
        assertRefused("is not in its code", "unwind-info", "--at", "7f0000001000", program("x86_64-cfi"));
        assertRefused("an address in hex", "unwind-info", "--at", "main", program("x86_64-cfi"));
    }

    private static void assertRefused(String cause, Object... args) {
        Run run = Pugmark.run(args);
        assertThat(run.status()).isNotZero();
        assertThat(run.err()).contains(cause).hasLineCount(1);
    }
}
