package dev.pugmark.binary.dwarf;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class QualifiedNameTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"-gdwarf-4", "-gdwarf-5", "-flto", "-gsplit-dwarf", "-fdebug-types-section"})
    void namesWhatGccGivesNoLinkageName(String flag) throws IOException {
        Files.writeString(folder.resolve("p.cc"), """
                #define IN inline __attribute__((always_inline))
                volatile long sink; typedef unsigned long size;
                namespace {
                struct Tree { IN void grow() { sink = 1; } IN void grow(const size n, const char *) const { sink = n; } };
                namespace deep { struct Heap { void grow(Tree &, void (*)(int)); }; }
                IN void deep::Heap::grow(Tree &, void (*)(int)) { sink = 3; }
                }
                static IN void local() { sink = 4; }
                extern "C" IN void plain() { sink = 5; }
                int main() {
                  Tree tree; tree.grow(); tree.grow(2, ""); deep::Heap().grow(tree, 0); local(); plain();
                  auto a = [] { sink = 6; };
                  auto b = [](int n) { sink = n; };
                  a(); b(7);
                }
                """);
        Run.in(folder, "g++", "-O2", "-g", flag, "p.cc", "-o", "p").succeeded();
        assertThat(inlinedNames())
                .containsExactlyInAnyOrder(
                        "(anonymous namespace)::Tree::grow()",
                        "(anonymous namespace)::Tree::grow(unsigned long, char const*) const",
                        "(anonymous namespace)::deep::Heap::grow((anonymous namespace)::Tree&, void (*)(int))",
                        "local()",
                        "plain",
                        "main::{lambda at 12:13}::operator()() const",
                        "main::{lambda at 13:13}::operator()(int) const");
    }

    @ParameterizedTest
    @ValueSource(strings = {"g++ -g1", "clang++ -gline-tables-only"})
    void tellsNamesakesApartByTheirLinesWhereThereAreNoScopes(String compiler) throws IOException {
        Files.writeString(folder.resolve("p.cc"), """
                volatile long sink; namespace {
                struct Tree { static void grow(int n) { sink = n; } };
                struct Heap { static void grow(int n) { sink += n; } }; }
                int main() { Tree::grow(1); Heap::grow(2); Tree::grow(3); }
                """);
        Run.in(folder, (Object[]) (compiler + " -O2 p.cc -o p").split(" ")).succeeded();
        assertThat(inlinedNames()).containsExactlyInAnyOrder("grow (p.cc:2)", "grow (p.cc:3)");
    }

    @Test
    void namesRustWithLineTablesOnly() throws IOException {
        Files.writeString(folder.resolve("p.rs"), """
                static mut SINK: u64 = 0;
                mod tree { #[inline(always)] pub fn grow() { unsafe { std::ptr::addr_of_mut!(crate::SINK).write_volatile(1) } } }
                mod heap { #[inline(always)] pub fn grow() { unsafe { std::ptr::addr_of_mut!(crate::SINK).write_volatile(2) } } }
                fn main() { tree::grow(); heap::grow(); }
                """);
        assumeTrue(Run.in(folder, "rustc", "-Chelp").out().contains("line-tables-only"), "rustc is older than 1.71");
        Run.in(folder, "rustc", "-O", "-Cdebuginfo=line-tables-only", "-Cprefer-dynamic", "p.rs")
                .succeeded();
        assertThat(inlinedNames())
                .filteredOn(name -> name.contains("grow"))
                .containsExactlyInAnyOrder("grow (p.rs:2)", "grow (p.rs:3)");
    }

    private List<String> inlinedNames() {
        DebugInfo info = Programs.open(folder.resolve("p"));
        return Programs.addresses(folder.resolve("p"), 60_000).stream()
                .flatMap(address -> info.inlinedAt(address).stream())
                .map(Symbol::readable)
                .distinct()
                .toList();
    }
}
