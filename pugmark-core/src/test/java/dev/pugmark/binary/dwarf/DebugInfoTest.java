package dev.pugmark.binary.dwarf;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DebugInfoTest {
    private static final String COLLECT = " -DDISCARD -ffunction-sections -Wl,--gc-sections";

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "g++ -gdwarf-2 -gstrict-dwarf",
                "g++ -gdwarf-3",
                "g++ -gdwarf-4",
                "g++ -gdwarf-5",
                "g++ -gdwarf-5 -gdwarf64",
                "g++ -gdwarf-4 -fdebug-types-section",
                "g++ -gdwarf-5 -fdebug-types-section",
                "g++ -O0",
                "g++ -g1",
                "g++ -flto",
                "g++ -m32",
                "g++ -Wl,-Ttext=0xffffffff81000000 -mcmodel=kernel -fno-pie",
                "clang++ -gdwarf-2",
                "clang++ -gdwarf-3",
                "clang++ -gdwarf-4 -ffunction-sections",
                "clang++ -gdwarf-4 -gdwarf64",
                "clang++ -gdwarf-5 -ffunction-sections",
                "clang++ -gdwarf-5 -gdwarf64 -ffunction-sections",
                "clang++ -gline-tables-only",
                "clang++ -flto -fuse-ld=lld",
                "clang++ -fuse-ld=lld --target=powerpc-linux-gnu -gdwarf-4",
                "clang++ -fuse-ld=lld --target=aarch64_be-linux-gnu -ffunction-sections",
                "clang++ -fuse-ld=lld --target=armv7-linux-gnueabihf"
            })
    void agreesWithLlvmAtEveryAddress(String command) throws IOException {
        Path program = Programs.build(folder, "program", command);
        assertAgrees(program, program);
    }

    @Test
    void agreesWithAddr2lineOnTheLinesOfInlinedCalls() throws IOException {
        Path program = Programs.build(folder, "program", "g++ -gdwarf-4");
        List<Long> addresses = Programs.addresses(program, 60_000);
        List<List<SourcePosition>> expected = Symbolizers.addr2line(folder, program, addresses);
        DebugInfo info = Programs.open(program);
        int compared = 0;
        for (int i = 0; i < addresses.size(); i++) {
            List<SourcePosition> frames = info.framesAt(addresses.get(i));
            if (frames.size() > 1 || expected.get(i).size() > 1) {
                assertThat(frames.stream().map(SourcePosition::line))
                        .isEqualTo(expected.get(i).stream()
                                .map(SourcePosition::line)
                                .toList());
                compared++;
            }
        }
        assertThat(compared).isGreaterThan(100);
    }

    @ParameterizedTest
    @ValueSource(strings = {"zlib", "zlib-gnu", "zstd"})
    void readsCompressedSections(String method) throws IOException {
        Path program = Programs.build(folder, "program", "g++");
        run("objcopy", "--only-keep-debug", "--compress-debug-sections=" + method, "program", "packed");
        assertAgrees(folder.resolve("packed"), program);
    }

    @ParameterizedTest
    @ValueSource(strings = {"--multifile=common", "--multifile=common --dwarf-5"})
    void followsDwzIntoPartialUnitsAndTheSupplement(String flags) throws IOException {
        Path program = Programs.build(folder, "program", "g++");
        Path shrunk = Files.copy(program, folder.resolve("a"));
        Files.copy(program, folder.resolve("b"));
        run("dwz", (flags + " a b").split(" "));

        assertThat(DebugInfo.supplementOf(ElfFile.open(program))).isNull();
        assertThat(DebugInfo.supplementOf(ElfFile.open(folder.resolve("common"))))
                .isNull();
        DebugInfo.Supplement link = requireNonNull(DebugInfo.supplementOf(ElfFile.open(shrunk)));
        assertThat(link.path()).isEqualTo("common");
        if (!flags.endsWith("5")) {
            assertThat(link.buildId())
                    .isEqualTo(ElfFile.open(folder.resolve("common")).buildId());
        }
        assertAgrees(shrunk, program);

        DebugInfo whole = Programs.open(program);
        DebugInfo alone = new DebugInfo(ElfFile.open(shrunk), null);
        for (long address : Programs.addresses(program, 3000)) {
            assertThat(alone.framesAt(address).stream().map(SourcePosition::line))
                    .isEqualTo(whole.framesAt(address).stream()
                            .map(SourcePosition::line)
                            .toList());
        }
    }

    @Test
    void doesWithoutArangesOrWithThoseOfSomeUnits() throws IOException {
        Path program = Programs.build(folder, "program", "g++");
        run("objcopy", "--remove-section=.debug_aranges", "program", "none");
        assertAgrees(folder.resolve("none"), program);

        Bytes aranges = ElfFile.open(program).content(".debug_aranges");
        Files.write(folder.resolve("first-set"), aranges.toArray(0, 4 + aranges.u32(0)));
        run("objcopy", "--update-section=.debug_aranges=first-set", "program", "some");
        assertAgrees(folder.resolve("some"), program);
    }

    /** No oracle here: both tools take the discarded function for the real ones that it overlaps. */
    @ParameterizedTest
    @ValueSource(strings = {"g++ -gdwarf-4", "g++", "g++ -fuse-ld=gold", "clang++", "clang++ -gdwarf-4 -fuse-ld=lld"})
    void ignoresDiscardedCode(String command) throws IOException {
        Path program = Programs.build(folder, "program", command + COLLECT + " -Wl,-Ttext=0x2000");
        DebugInfo info = Programs.open(program);
        List<SourcePosition> frames = Programs.addresses(program, 3000).stream()
                .flatMap(address -> info.framesAt(address).stream())
                .toList();
        assertThat(frames)
                .anyMatch(frame -> "_start".equals(frame.function()))
                .noneMatch(frame -> "_Z9discardedv".equals(frame.function()))
                .noneMatch(frame ->
                        frame.line() == 9 && String.valueOf(frame.file()).endsWith("first.cc"));
        assertThat(info.framesAt(16)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"g++ -gdwarf-4", "g++ -gdwarf-5", "clang++ -gdwarf-4", "clang++ -gdwarf-5"})
    void takesLinesFromTheSkeletonsOfSplitDwarf(String command) throws IOException {
        Path program = Programs.build(folder, "program", command + " -gsplit-dwarf");
        List<Long> addresses = Programs.addresses(program, 3000);
        List<List<SourcePosition>> expected = Symbolizers.llvm(folder, program, addresses);
        DebugInfo info = new DebugInfo(ElfFile.open(program), null);
        assertThat(expected).anyMatch(frames -> !frames.isEmpty());
        for (int i = 0; i < addresses.size(); i++) {
            assertThat(info.framesAt(addresses.get(i)).stream().limit(1).map(SourcePosition::line))
                    .isEqualTo(expected.get(i).stream()
                            .limit(1)
                            .map(SourcePosition::line)
                            .toList());
        }
    }

    @Test
    void saysNothingOfARelocatableObject() throws IOException {
        ElfFile object = ElfFile.open(Programs.build(folder, "object", "g++ -r"));
        assertThat(DebugInfo.isIn(object)).isFalse();
        assertThat(new DebugInfo(object, null).framesAt(4)).isEmpty();
    }

    @Test
    void readsWhatRustcWrites() throws IOException {
        Path source =
                Prerequisites.root().resolve("pugmark-core/src/test/resources/dev/pugmark/binary/demangle/features.rs");
        run("rustc", "-g", "-O", source.toString(), "-o", "program");
        assertAgrees(folder.resolve("program"), folder.resolve("program"));
    }

    @ParameterizedTest
    @CsvSource({
        "/lib/x86_64-linux-gnu/libc.so.6, libc6-dbg, 5000",
        "/usr/lib/jvm/java-17-openjdk-amd64/lib/server/libjvm.so, openjdk-17-dbg, 600"
    })
    void agreesWithLlvmOnSystemLibrariesFromManyThreads(String library, String debianPackage, int count)
            throws IOException {
        Path file = Programs.debugFileOf(library, debianPackage);
        List<Long> addresses = Programs.addresses(file, count);
        List<List<SourcePosition>> expected = Symbolizers.llvm(folder, file, addresses);
        DebugInfo info = Programs.open(file);
        List<List<SourcePosition>> actual =
                addresses.parallelStream().map(info::framesAt).toList();
        assertThat(expected).anyMatch(frames -> frames.size() > 3);
        for (int i = 0; i < count; i++) {
            assertThat(actual.get(i))
                    .as("at %x", addresses.get(i))
                    .usingElementComparator((a, b) -> isSameButForFolder(a, b) ? 0 : 1)
                    .isEqualTo(expected.get(i));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "g++ -gdwarf-4, dwp",
        "g++ -gdwarf-5, ''",
        "g++ -gdwarf-5 -fdebug-types-section, ''",
        "g++ -gdwarf-5 -gdwarf64, ''",
        "clang++ -gdwarf-4 -ffunction-sections, llvm-dwp",
        "clang++ -gdwarf-5 -ffunction-sections, llvm-dwp"
    })
    void splitDwarfSaysWhatTheSameProgramSaysWithout(String command, String packer) throws IOException {
        Path whole = Programs.build(folder, "whole", command);
        Path split = Programs.build(folder, "split", command + " -gsplit-dwarf");
        assertAgrees(split, whole);
        if (!packer.isEmpty()) {
            run(packer, "-e", "split", "-o", "split.dwp");
            run("find", ".", "-name", "*.dwo", "-delete");
            assertAgrees(split, whole);
        }
    }

    /** Where the compiler's folder is relative, LLVM 14 puts it twice before the files that are in it. */
    private static boolean isSameButForFolder(SourcePosition a, SourcePosition b) {
        String first = String.valueOf(a.file());
        String second = String.valueOf(b.file());
        return Objects.equals(a.function(), b.function())
                && a.line() == b.line()
                && (first.endsWith(second) || second.endsWith(first));
    }

    private void assertAgrees(Path ours, Path oracles) throws IOException {
        List<Long> addresses = Programs.addresses(oracles, 60_000);
        List<List<SourcePosition>> expected = Symbolizers.llvm(folder, oracles, addresses);
        assertThat(expected).anyMatch(frames -> frames.size() > 2);
        assertThat(DebugInfo.isIn(ElfFile.open(ours))).isTrue();
        DebugInfo info = Programs.open(ours);
        for (int i = 0; i < addresses.size(); i++) {
            long address = addresses.get(i);
            List<SourcePosition> frames = expected.get(i);
            List<String> inlined = frames.stream()
                    .limit(Math.max(0, frames.size() - 1))
                    .map(SourcePosition::function)
                    .toList();
            if (!info.framesAt(address).equals(frames)
                    || !info.inlinedAt(address).equals(inlined)) {
                assertThat(info.framesAt(address)).as("at %x", address).isEqualTo(frames);
                // LLVM leaves a plain name without its scope.
                assertThat(info.inlinedAt(address))
                        .as("at %x", address)
                        .zipSatisfy(inlined, (name, plain) -> assertThat(name).contains(plain));
            }
        }
    }

    private void run(String tool, String... arguments) {
        Run.in(
                        folder,
                        Stream.concat(Stream.of(Prerequisites.tool(tool)), Stream.of(arguments))
                                .toArray())
                .succeeded();
    }
}
