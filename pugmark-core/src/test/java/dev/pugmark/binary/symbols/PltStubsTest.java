package dev.pugmark.binary.symbols;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The linker is the witness: each {@code to_NAME} calls NAME, so its call leads to the stub of that name. */
class PltStubsTest {
    private static final Pattern CALL =
            Pattern.compile("(?s)<to_(\\w+)>:.*?\\t(?:callq|bl|blx|brasl)\\t(?:%r14, ?)?(?:0x)?(\\p{XDigit}+) ");
    private static final String SOURCE = """
            static int real(void) { return 1; }
            __attribute__((used)) static void *pick(void) { return real; }
            __attribute__((ifunc("pick"), visibility("hidden"))) int chosen(void);
            int to_pick(void) { return chosen() + 1; }
            #ifndef ALONE
            extern __thread int local;
            int a(void), b(void), c(void);
            int to_a(void) { return a() + 1; }
            int to_b(void) { return b() + 1; }
            int to_c(void) { return c() + 1; }
            int uses_tls(void) { return local; }
            #endif
            """;

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({
        "aarch64-linux-gnu-gcc, -shared, 4",
        "aarch64-linux-gnu-gcc, '-shared -Wl,-z,pac-plt', 4",
        "aarch64-linux-gnu-gcc, -static -DALONE, 1",
        "clang, '--target=aarch64-linux-gnu -fuse-ld=lld -shared -Wl,-z,force-bti', 4",
        "clang, --target=aarch64-linux-gnu -fuse-ld=mold -shared, 4",
        "clang, --target=armv7-linux-gnueabihf -fuse-ld=lld -shared, 3",
        "clang, --target=armv7-linux-gnueabihf -fuse-ld=mold -shared, 3",
        "s390x-linux-gnu-gcc, -shared, 4",
        "clang, --target=s390x-linux-gnu -fuse-ld=mold -shared, 4",
        "gcc, -static -DALONE, 1",
        "gcc, -fuse-ld=lld -shared, 4",
        "gcc, -fuse-ld=mold -shared, 4"
    })
    void aCallLeadsToTheStubOfItsName(String compiler, String flags, int named) throws IOException {
        Files.writeString(folder.resolve("f.c"), SOURCE);
        Run.in(
                        folder,
                        Stream.concat(
                                        Stream.of(Prerequisites.tool(compiler), "-O1", "-fPIC", "-nostdlib", "f.c"),
                                        Stream.of(flags.split(" ")))
                                .toArray())
                .succeeded();
        ElfFile elf = ElfFile.open(folder.resolve("a.out"));
        SymbolTable.Builder builder = new SymbolTable.Builder();
        PltStubs.addTo(builder, elf, _ -> "pick");
        SymbolTable stubs = builder.build();
        String tool = flags.contains("armv7")
                ? "llvm-objdump"
                : compiler.equals("gcc")
                        ? "llvm-objdump"
                        : (compiler + flags).contains("s390x")
                                ? "s390x-linux-gnu-objdump"
                                : "aarch64-linux-gnu-objdump";
        Matcher call = CALL.matcher(Run.in(folder, Prerequisites.tool(tool), "-d", "a.out")
                .succeeded()
                .out());
        List<String> found = call.results()
                .filter(each -> named != 3 || !each.group(1).equals("pick"))
                .map(each -> {
                    long target = Long.parseLong(each.group(2), 16);
                    Symbol stub = requireNonNull(stubs.at(target), each.group(1));
                    assertThat(stub.name() + "+" + (target - stub.start())).isEqualTo(each.group(1) + "@plt+0");
                    return stub.name();
                })
                .toList();
        assertThat(found).hasSize(named);
    }
}
