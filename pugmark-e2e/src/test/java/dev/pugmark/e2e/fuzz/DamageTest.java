package dev.pugmark.e2e.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.pugmark.testkit.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

@org.junit.jupiter.api.Timeout(120)
class DamageTest {
    private static final int VARIANTS = 150;

    /** For these each input takes long. */
    private static final Map<Parser, Integer> FEWER =
            Map.of(Parser.JVM_MEMORY, 20, Parser.KERNEL_PATCHES, 40, Parser.VMLINUZ, 20, Parser.NOTES, 60);

    @TempDir
    Path folder;

    /** Inputs that once failed. Each is named after its parser, as in {@code elf.what-was-wrong}. */
    static List<Path> regressions() throws IOException {
        try (Stream<Path> files = Files.list(Prerequisites.root().resolve("pugmark-e2e/src/test/fuzz"))) {
            return files.sorted().toList();
        }
    }

    @ParameterizedTest
    @MethodSource("regressions")
    void whatTheFuzzerFoundGivesOnlyOurOwnError(Path file) throws IOException {
        Parser parser = Parser.labelled(file.getFileName().toString().replaceFirst("\\..*", ""));
        assertThat(new Seeds(folder).of(parser))
                .as("the seeds, with the files that they name")
                .isNotEmpty();
        byte[] input = Files.readAllBytes(file);
        assertThatCode(() -> parser.read(input, folder)).doesNotThrowAnyException();
    }

    /** Chance seldom hits one of the few entries that the reader uses. */
    @Test
    void noOffsetOrSizeInAJvmsTablesIsTrusted() throws IOException {
        new Seeds(folder).of(Parser.JVM_MEMORY);
        Set<String> types = Set.of(
                "CodeBlob", "nmethod", "PcDesc", "ConstMethod", "ConstantPool", "HeapBlock", "InterpreterCodelet");
        for (long value : new long[] {1, Integer.MAX_VALUE}) {
            assertThat(JvmDamage.spoilEachEntryOf(types, value, folder)).isGreaterThan(40);
        }
    }

    @ParameterizedTest
    @EnumSource
    void cutsAndFlippedBitsGiveOnlyOurOwnError(Parser parser) throws IOException {
        List<byte[]> seeds = new Seeds(folder).of(parser);
        // A seed that is refused as it is would keep its variants from the parser.
        assertThat(seeds).isNotEmpty();
        for (byte[] seed : seeds) {
            assertThatCode(() -> parser.readIntact(seed, folder))
                    .as("intact seed %d", seeds.indexOf(seed))
                    .doesNotThrowAnyException();
        }
        Random random = new Random(parser.label().hashCode());
        for (int i = 0; i < FEWER.getOrDefault(parser, VARIANTS); i++) {
            byte[] seed = seeds.get(i % seeds.size());
            byte[] input = Arrays.copyOf(seed, i % 4 == 0 ? random.nextInt(seed.length) : seed.length);
            for (int flips = i % 4 * 2; flips > 0; flips--) {
                input[random.nextInt(input.length)] ^= (byte) (1 << random.nextInt(8));
            }
            assertThatCode(() -> parser.read(input, folder)).as("variant %d", i).doesNotThrowAnyException();
        }
    }
}
