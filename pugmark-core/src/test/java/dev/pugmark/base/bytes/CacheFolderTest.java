package dev.pugmark.base.bytes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CacheFolderTest {
    @TempDir
    Path folder;

    @Test
    void theLeastRecentlyUsedCopiesGoAndOtherFilesStay() throws IOException {
        List<String> names = List.of("notes.txt", "aaaaaaaa.elf", "bbbbbbbb.elf", "cccccccc.elf");
        for (int i = 0; i < names.size(); i++) {
            Files.setLastModifiedTime(
                    Files.write(folder.resolve(names.get(i)), new byte[100]), FileTime.fromMillis(1000L * (i + 1)));
        }
        CacheFolder cache = new CacheFolder(folder, 300);
        cache.open(folder.resolve("aaaaaaaa.elf"));
        assertThat(cache.store(folder.resolve("dddddddd.elf"), out -> out.write(ByteBuffer.allocate(100)), _ -> true))
                .isTrue();
        assertThat(cache.store(folder.resolve("eeeeeeee.elf"), out -> out.write(ByteBuffer.allocate(100)), _ -> false))
                .isFalse();
        cache.trim();
        assertThat(folder.toFile().list())
                .containsExactlyInAnyOrder(
                        "aaaaaaaa.elf", "cccccccc.elf", "dddddddd.elf", "dddddddd.elf.hash", "notes.txt");
    }

    @Test
    void aDamagedCopyIsAsGoodAsMissing() throws IOException {
        CacheFolder cache = new CacheFolder(folder, 300);
        Path copy = folder.resolve("aaaaaaaa.elf");
        cache.store(copy, out -> out.write(UTF_8.encode("whole")), _ -> true);
        assertThat(cache.open(copy)).isNotNull();
        Files.writeString(copy, "whale");
        assertThat(cache.open(copy)).isNull();
    }
}
