package dev.pugmark.e2e.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.bytes.ZipMember;
import dev.pugmark.recording.archive.ArchiveWriter;
import dev.pugmark.recording.archive.Item;
import dev.pugmark.recording.archive.Role;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * An input is an archive, or else the parts of one: its manifest, and the files that this names. Checksums would keep
 * changes to a whole archive from most of its readers.
 */
final class ArchiveInputs {
    private static final String BETWEEN = "\f--\f";

    private ArchiveInputs() {}

    static List<byte[]> seeds(Path folder) throws IOException {
        byte[] trace = NoteSeeds.stored("trace.pug");
        ByteArrayOutputStream samples = new ByteArrayOutputStream();
        MappedFile nothing = MappedFile.of(Bytes.EMPTY);
        ArchiveWriter.write(
                List.of(
                        new Item(Role.RECORDING, "perf.data", Parser.fileOf(NoteSeeds.stored("own.data"))),
                        new Item(Role.KALLSYMS, "", Parser.fileOf("ffffffff81000000 T _text\n".getBytes(ISO_8859_1))),
                        new Item(Role.KCORE_DIR, "modules", nothing),
                        new Item(Role.CPUINFO, "", Parser.fileOf("flags : fpu\n".getBytes(ISO_8859_1))),
                        new Item(Role.SETTING, "kaslr", "200000", nothing)),
                samples);
        return List.of(trace, partsOf(trace, folder), samples.toByteArray(), partsOf(samples.toByteArray(), folder));
    }

    static byte[] archiveOf(byte[] input) throws IOException {
        String text = new String(input, ISO_8859_1);
        if (text.startsWith("PK")) {
            return input;
        }
        String[] parts = text.split(BETWEEN, -1);
        List<String> names = namesIn(parts[0]);
        ByteArrayOutputStream archive = new ByteArrayOutputStream();
        try (ZipOutputStream zip = new ZipOutputStream(archive)) {
            for (int i = 0; i < Math.min(names.size(), parts.length); i++) {
                zip.putNextEntry(new ZipEntry(names.get(i)));
                zip.write(parts[i].getBytes(ISO_8859_1));
            }
        }
        return archive.toByteArray();
    }

    private static byte[] partsOf(byte[] archive, Path folder) throws IOException {
        Path file = Files.write(folder.resolve("whole"), archive);
        return namesIn(member(file, "manifest")).stream()
                .map(name -> member(file, name))
                .collect(Collectors.joining(BETWEEN))
                .getBytes(ISO_8859_1);
    }

    private static String member(Path archive, String name) {
        MappedFile file = ZipMember.open(archive, name);
        return new String(file.slice(0, file.size(), ByteOrder.LITTLE_ENDIAN).toArray(0, file.size()), ISO_8859_1);
    }

    private static List<String> namesIn(String manifest) {
        Stream<String> files = manifest.lines()
                .map(line -> line.split("\t", -1))
                .filter(fields -> fields.length > 1)
                .map(fields -> fields[1]);
        return Stream.concat(Stream.of("manifest"), files).distinct().toList();
    }
}
