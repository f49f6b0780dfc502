package dev.pugmark.binary.dwarf;

import static java.util.Objects.requireNonNull;

import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Builds the sample program, and lists addresses in it. */
final class Programs {
    private Programs() {}

    /** {@code command} is a compiler with its flags. */
    static Path build(Path folder, String name, String command) throws IOException {
        Path sources = Prerequisites.root().resolve("pugmark-core/src/test/resources/dev/pugmark/binary/dwarf");
        Files.createDirectories(folder.resolve("include"));
        for (String file : List.of("first.cc", "second.cc", "include/shapes.h")) {
            Files.copy(
                    sources.resolve(Path.of(file).getFileName()),
                    folder.resolve(file),
                    StandardCopyOption.REPLACE_EXISTING);
        }
        List<String> words = new ArrayList<>(List.of(command.split(" ")));
        words.set(0, Prerequisites.tool(words.getFirst()));
        words.addAll(1, List.of("-g", "-O2", "-nostdlib", "-static", "-fno-exceptions", "-Iinclude"));
        words.addAll(List.of("first.cc", "second.cc", "-o", name));
        Run.in(folder, words.toArray()).succeeded();
        return folder.resolve(name);
    }

    /** Every address of the code if there are few, else a seeded choice. */
    static List<Long> addresses(Path program, int limit) {
        Section text = requireNonNull(ElfFile.open(program).section(".text"));
        LongStream offsets =
                text.size() <= limit ? LongStream.range(0, text.size()) : new Random(1).longs(limit, 0, text.size());
        return offsets.mapToObj(offset -> text.address() + offset).toList();
    }

    static DebugInfo open(Path program) {
        ElfFile elf = ElfFile.open(program);
        DebugInfo.Supplement link = DebugInfo.supplementOf(elf);
        return new DebugInfo(
                elf, link == null ? null : ElfFile.open(program.resolveSibling(link.path())), new Beside(program));
    }

    private record Beside(Path program) implements SplitFiles {
        @Override
        public @Nullable ElfFile packageFile() {
            Path file = Path.of(program + ".dwp");
            return Files.exists(file) ? ElfFile.open(file) : null;
        }

        @Override
        public ElfFile unitFile(String path, long unitId, Predicate<ElfFile> holdsUnit) {
            return ElfFile.open(Path.of(path));
        }
    }

    /** The installed debug file of a system library. */
    static Path debugFileOf(String library, String debianPackage) {
        String id = requireNonNull(ElfFile.open(Prerequisites.installed(library, debianPackage))
                        .buildId())
                .hex();
        return Prerequisites.installed(
                "/usr/lib/debug/.build-id/" + id.substring(0, 2) + "/" + id.substring(2) + ".debug", debianPackage);
    }
}
