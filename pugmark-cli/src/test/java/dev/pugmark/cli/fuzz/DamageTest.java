package dev.pugmark.cli.fuzz;

import static org.assertj.core.api.Assertions.assertThatCode;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@org.junit.jupiter.api.Timeout(120)
class DamageTest {
    private static final int VARIANTS = 150;

    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource
    void cutsAndFlippedBitsGiveOnlyOurOwnError(Parser parser) throws IOException {
        List<byte[]> seeds = new Seeds(folder).of(parser);
        Random random = new Random(parser.label().hashCode());
        for (int i = 0; i < VARIANTS; i++) {
            byte[] seed = seeds.get(i % seeds.size());
            byte[] input = Arrays.copyOf(seed, i % 4 == 0 ? random.nextInt(seed.length) : seed.length);
            for (int flips = i % 4 * 2; flips > 0; flips--) {
                input[random.nextInt(input.length)] ^= (byte) (1 << random.nextInt(8));
            }
            assertThatCode(() -> parser.read(input, folder)).as("variant %d", i).doesNotThrowAnyException();
        }
    }
}
