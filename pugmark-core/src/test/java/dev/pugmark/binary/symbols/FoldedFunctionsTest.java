package dev.pugmark.binary.symbols;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.binary.dwarf.DebugInfo;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FoldedFunctionsTest {
    private static final String ICF = " -ffunction-sections -Wl,--icf=all";

    @TempDir
    Path folder;

    /** Without DWARF a folding linker's output cannot show that two plain global names are one function's. */
    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "clang -g -fuse-ld=lld" + ICF + "; elsewhere | parse | parse_all; real_name",
                "gcc -g -fuse-ld=gold" + ICF + "; parse | parse_all; real_name",
                "gcc -g -fuse-ld=mold" + ICF + "; parse | parse_all; a_weak_alias", // mold makes them all local.
                "clang -fuse-ld=lld" + ICF + "; elsewhere | parse | parse_all; other | real_name",
                "clang -gline-tables-only -fuse-ld=lld" + ICF + "; elsewhere | parse | parse_all; other | real_name",
                "clang++ -xc++ -g -fuse-ld=lld" + ICF + "; elsewhere(long) | parse(long) | parse_all(long); real_name",
                "gcc -g -DLOCAL=static; parse | parse_all; real_name",
                "gcc -DLOCAL=static; parse | parse_all; real_name"
            })
    void foldedFunctionsHaveAllTheirNamesAndAliasesOne(String command, String folded, String aliased)
            throws IOException {
        String common = """
                #define NI __attribute__((noinline))
                #define BODY { for (long i = 0; i < n; i++) sink += i; }
                extern volatile long sink __attribute__((visibility("hidden")));
                """;
        Files.writeString(folder.resolve("c.c"), "volatile long sink;\n");
        Files.writeString(folder.resolve("b.c"), common + "NI void elsewhere(long n) BODY\n");
        Files.writeString(folder.resolve("a.c"), common + """
                #ifndef LOCAL
                #define LOCAL
                #endif
                LOCAL NI void parse(long n) BODY
                LOCAL NI void parse_all(long n) BODY
                void elsewhere(long);
                #ifdef __cplusplus
                extern "C" {
                #endif
                NI void real_name(void) { sink = 5; }
                void other(void) __attribute__((alias("real_name")));
                void __reserved(void) __attribute__((alias("real_name")));
                void a_weak_alias(void) __attribute__((weak, alias("real_name")));
                #ifdef __cplusplus
                }
                #endif
                int main(int c, char **v) { parse(c); parse_all(c + 1); elsewhere(c); other(); return 0; }
                """);
        Run.in(folder, (Object[]) (command + " -O2 a.c b.c c.c -o p").split(" "))
                .succeeded();
        ElfFile elf = ElfFile.open(folder.resolve("p"));
        SymbolTable.Builder builder = new SymbolTable.Builder();
        ElfSymbols.of(elf, Section.SYMTAB).addTo(builder, elf);
        builder.tellApartBy(new FoldedFunctions(elf, null, () -> Optional.of(new DebugInfo(elf, null))));
        SymbolTable table = builder.build();

        Symbol parse = table.at(
                table.addressOf(command.contains("++") ? "_Z5parsel" : "parse").orElseThrow());
        assertThat(parse.name()).isEqualTo(folded);
        assertThat(parse.spellings()).contains("parse", "parse_all");
        assertThat(table.at(table.addressOf("other").orElseThrow()).name()).isEqualTo(aliased);
    }
}
