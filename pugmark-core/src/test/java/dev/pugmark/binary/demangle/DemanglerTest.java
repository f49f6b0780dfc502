package dev.pugmark.binary.demangle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DemanglerTest {
    private static final String LIBRARIES = "/usr/lib/x86_64-linux-gnu/";

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"libstdc++.so.6, libstdc++6", "libLLVM-14.so.1, llvm"})
    void agreesWithCxxfiltOnALibrary(String library, String debianPackage) throws IOException {
        List<String> symbols = symbols("-D", Prerequisites.installed(LIBRARIES + library, debianPackage));
        assertThat(symbols).hasSizeGreaterThan(5000);
        assertThat(differences(symbols, true)).hasSizeLessThanOrEqualTo(symbols.size() / 1000);
        assertThat(differences(symbols, false)).hasSizeLessThanOrEqualTo(symbols.size() / 1000);
    }

    @ParameterizedTest
    @ValueSource(strings = {"g++", "clang++"})
    void agreesWithCxxfiltOnTheCornersOfTheLanguage(String compiler) throws IOException {
        Run.in(folder, Prerequisites.tool(compiler), "-std=c++20", "-w", "-c", source("features.cc"))
                .succeeded();
        List<String> symbols = symbols("features.o");
        assertThat(symbols).hasSizeGreaterThan(500);
        assertThat(differences(symbols, true)).isEmpty();
        assertThat(differences(symbols, false)).isEmpty();
    }

    @Test
    void agreesWithCxxfiltOnRust() throws IOException {
        String rustc = Prerequisites.tool("rustc");
        Run.in(folder, rustc, "--emit=obj", "-o", "default.o", source("features.rs"))
                .succeeded();
        Run.in(folder, rustc, "--emit=obj", "-Csymbol-mangling-version=v0", "-o", "v0.o", source("features.rs"))
                .succeeded();
        List<String> symbols = new ArrayList<>(symbols("default.o", "v0.o"));
        symbols.removeIf(symbol -> symbol.contains("$uf6$")); // c++filt leaves escapes beyond ASCII undecoded
        assertThat(symbols).anyMatch(symbol -> symbol.startsWith("_R")).hasSizeGreaterThan(100);
        assertThat(differences(symbols, true)).isEmpty();
        assertThat(differences(symbols, false)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        _ZNSs4sizeEv | std::string::size
        _ZN1a1bEi.isra.0 | a::b
        _ZN1a1bEi@plt | a::b@plt
        _ZThn8_N1a1dEi | non-virtual thunk to a::d(int)
        _ZZN1a1eEiENKUlvE_clEv | a::e(int)::{lambda()#1}::operator()
        _ZN3std2io9$LT$a$GT$17h0123456789abcdefE.cold | std::io::<a>.cold
        _ZN3std2io1b17h0123456789abcdefE.llvm.12 | std::io::b
        _RNvNtCsi4IsKQVxMg0_3std3env4__var.cold | std::env::_var.cold
        _ZN8features13gr$uf6$$udf$e17hddac1a2cdec726a8E | features::größe
        _RINvCs123_1a1bKj3_E | a::b::<3>
        _RINvC1a1bKRe616263_KVNtC1a1PS1xh1_EE | a::b::<"abc", {a::P { x: 1 }}>
        """)
    void printsNamesAlone(String symbol, String name) {
        assertThat(Demangler.demangleName(symbol)).isEqualTo(name);
    }

    @Test
    void agreesWithCxxfiltOnWhatOptimizersAndLinkersAdd() throws IOException {
        List<String> symbols = List.of(
                "_ZN1a1bEi.isra.0.cold",
                "_ZN1a1bEi.llvm.123",
                "_ZN1a1bEi.constprop.1.lto_priv.0",
                "_ZN1a1bEi@@VERSION_1",
                "_ZGTtN1a1bEi",
                "_GLOBAL__I__ZN1a1bEv",
                "_GLOBAL__sub_I_main");
        assertThat(differences(symbols, true)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "main", "_Z", "_R", "_Zebra", "_Read", "_ZN1a", "_Z9a", "_Z1fIT_EvT_", "_RNvB_1a"})
    void leavesAloneWhatItCannotRead(String symbol) {
        assertThat(Demangler.demangle(symbol)).isEqualTo(symbol);
        assertThat(Demangler.demangleName(symbol)).isEqualTo(symbol);
    }

    @Test
    @Timeout(60)
    void boundsDepthAndSize() {
        StringBuilder doubling = new StringBuilder("_Z1f1aIiE");
        for (int i = 0; i < 35; i++) {
            String previous = "S" + Integer.toString(i, 36).toUpperCase(Locale.ROOT) + "_";
            doubling.append("S_I").append(previous).append(previous).append('E');
        }
        for (String symbol : List.of(
                doubling.toString(),
                "_Z1f" + "P".repeat(100_000) + "i",
                "_ZN" + "1a".repeat(100_000) + "E",
                "_Z1fI" + "J".repeat(100_000),
                "_Z1fIX" + "ng".repeat(100_000),
                "_Z" + "Z".repeat(100_000),
                "_RINvC1a1b" + "S".repeat(100_000),
                "_RINvC1a1bFGzzzzzzzzz_EuE")) {
            assertThat(Demangler.demangle(symbol)).isSameAs(symbol);
        }
    }

    @Test
    @Timeout(120)
    void neverThrowsOnMutatedSymbols() {
        List<String> symbols =
                new ArrayList<>(symbols("-D", Prerequisites.installed(LIBRARIES + "libstdc++.so.6", "libstdc++6")));
        for (int i = 0; i < 500; i++) {
            symbols.add("_RINvCs12_1au7gre_6ka8KRe616263_KVNtC1a1PS1xc61_EFG_UKCRL0_hEuDNtB2_1Tp1IAtj3_EL_E");
            symbols.add("_ZN3std11$LT$a$u20$b17h0123456789abcdefE");
            symbols.add("_Z1fIJilEEDTplfrplfp_clsr1aE1bspcvT_Li1EsZT_EEDpOT_PFvA3_KcEZ1gvEUlTyT_E_");
        }
        Random random = new Random(1);
        int stillReadable = 0;
        for (int round = 0; round < 200_000; round++) {
            StringBuilder symbol = new StringBuilder(symbols.get(random.nextInt(symbols.size())));
            String donor = symbols.get(random.nextInt(symbols.size()));
            int at = random.nextInt(2, symbol.length());
            int from = random.nextInt(donor.length());
            symbol.replace(
                    at,
                    at + random.nextInt(4),
                    donor.substring(from, Math.min(donor.length(), from + random.nextInt(6))));
            String mutated = symbol.toString();
            assertThat(Demangler.demangleName(mutated)).isNotNull();
            stillReadable += Demangler.demangle(mutated).equals(mutated) ? 0 : 1;
        }
        assertThat(stillReadable).isBetween(10_000, 190_000);
    }

    private static Path source(String name) {
        return Prerequisites.root().resolve("pugmark-core/src/test/resources/dev/pugmark/binary/demangle/" + name);
    }

    private List<String> symbols(Object... arguments) {
        Stream<Object> nm = Stream.of(Prerequisites.tool("nm"), "-j", "--without-symbol-versions");
        return Run.in(folder, Stream.concat(nm, Stream.of(arguments)).toArray()).lines().stream()
                .filter(symbol -> symbol.startsWith("_Z") || symbol.startsWith("_R"))
                .distinct()
                .toList();
    }

    /** Where {@code c++filt} gives up there is nothing to compare with, but that must be rare. */
    private List<String> differences(List<String> symbols, boolean full) throws IOException {
        String tool = Prerequisites.tool("c++filt");
        ProcessBuilder command = full ? new ProcessBuilder(tool, "-r") : new ProcessBuilder(tool, "-r", "-p", "-i");
        List<String> expected = Run.of(command.redirectInput(
                        Files.write(folder.resolve("symbols"), symbols).toFile()))
                .lines();
        List<String> differences = new ArrayList<>();
        int onlyOurs = 0;
        for (int i = 0; i < symbols.size(); i++) {
            String symbol = symbols.get(i);
            String ours = full ? Demangler.demangle(symbol) : Demangler.demangleName(symbol);
            // In a long name, c++filt now and then leaves the comma before an empty pack.
            boolean same =
                    ours.equals(expected.get(i)) || ours.equals(expected.get(i).replace(", >", ">"));
            if (!same && (!symbol.equals(expected.get(i)) || ++onlyOurs > 5)) {
                differences.add("\n" + symbol + "\n  c++filt " + expected.get(i) + "\n  ours    " + ours);
            }
        }
        return differences;
    }
}
