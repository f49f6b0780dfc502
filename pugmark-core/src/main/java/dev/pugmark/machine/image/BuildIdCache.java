package dev.pugmark.machine.image;

import dev.pugmark.binary.elf.BuildId;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The names under which the recorder keeps copies in the {@link CacheFolder}, and analysis looks for them. */
public final class BuildIdCache {
    private static final String NO_ID = "00000000";

    private BuildIdCache() {}

    /** The copy of a binary or vDSO. Files that share a build id differ in the hash of their content. */
    public static Path binary(Path folder, @Nullable BuildId id, long content) {
        return folder.resolve(
                (id == null ? NO_ID : id.hex()) + "-" + HexFormat.of().toHexDigits(content) + ".elf");
    }

    /** The kallsyms of one boot; {@code textAddress} is the address of the reference symbol in the kernel's MMAP. */
    public static Path kallsyms(Path folder, BuildId kernel, long textAddress) {
        return folder.resolve(kernel.hex() + "-" + Long.toHexString(textAddress) + ".kallsyms");
    }

    /** The copies in a folder, by {@link BuildId#padded}. Those of version 0.1.0 have no hash in their names. */
    static Map<String, List<String>> list(Path folder) {
        String[] names = Objects.requireNonNullElse(folder.toFile().list(), new String[0]);
        Arrays.sort(names);
        Map<String, List<String>> copies = new HashMap<>();
        for (String name : names) {
            if (name.endsWith(".elf")) {
                int end = name.contains("-") ? name.indexOf('-') : name.indexOf('.');
                copies.computeIfAbsent(new BuildId(name.substring(0, end)).padded(), _ -> new ArrayList<>())
                        .add(folder + "/" + name);
            }
        }
        return copies;
    }
}
