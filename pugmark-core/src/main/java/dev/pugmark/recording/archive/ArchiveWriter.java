package dev.pugmark.recording.archive;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.luben.zstd.ZstdOutputStreamNoFinalizer;
import dev.pugmark.base.bytes.Compression;
import dev.pugmark.base.bytes.MappedFile;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URLEncoder;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.commons.io.output.CloseShieldOutputStream;

/** Writes a zip file of a manifest and zstd streams, which are several times faster than zip's own method. */
public final class ArchiveWriter {
    private static final int BLOCK = 1 << 18;
    private static final int ZSTD_LEVEL = 3;
    private static final int LONGEST_NAME = 100;

    private ArchiveWriter() {}

    /** Items of one role and origin share their content. */
    public static void write(List<Item> items, OutputStream out) throws IOException {
        Map<String, String> names = new HashMap<>();
        Map<String, MappedFile> files = new LinkedHashMap<>();
        StringBuilder manifest = new StringBuilder(Archive.FORMAT + Archive.VERSION + "\n");
        for (Item item : items) {
            String name = names.computeIfAbsent(item.role() + item.origin(), _ -> nameOf(item, files.size()));
            files.putIfAbsent(name, item.content());
            manifest.append(String.join("\t", item.role().label(), name, encoded(item.key()), encoded(item.origin())))
                    .append('\n');
        }
        byte[] listing = manifest.toString().getBytes(UTF_8);
        if (listing.length > Archive.MAX_MANIFEST_BYTES) {
            throw new IOException("its list of files is over the limit of 32 MiB; archive a shorter recording");
        }
        Compression.loadZstd();
        ZipOutputStream zip = new ZipOutputStream(new BufferedOutputStream(out, BLOCK));
        zip.setLevel(Deflater.NO_COMPRESSION);
        zip.putNextEntry(new ZipEntry(Archive.MANIFEST));
        zip.write(listing);
        for (Map.Entry<String, MappedFile> file : files.entrySet()) {
            zip.putNextEntry(new ZipEntry(file.getKey()));
            compress(file.getValue(), zip);
        }
        zip.finish();
        zip.flush();
    }

    /** Also harmless to whoever unpacks it with another tool. */
    private static String nameOf(Item item, int number) {
        String base =
                item.origin().substring(item.origin().lastIndexOf('/') + 1).replaceAll("[^\\w.+-]", "_");
        String name = base.substring(0, Math.min(base.length(), LONGEST_NAME));
        return item.role().label() + "/"
                + (item.role() == Role.KCORE_DIR || item.role() == Role.SNAPSHOT ? item.key() : number + "-" + name);
    }

    private static String encoded(String text) {
        return URLEncoder.encode(text, UTF_8).replace("%2F", "/");
    }

    private static void compress(MappedFile file, OutputStream zip) throws IOException {
        OutputStream staysOpen = CloseShieldOutputStream.wrap(zip);
        try (OutputStream zstd = new ZstdOutputStreamNoFinalizer(staysOpen, ZSTD_LEVEL).setChecksum(true)) {
            byte[] block = new byte[(int) Math.min(BLOCK, file.size())];
            for (long at = 0; at < file.size(); at += BLOCK) {
                int count = (int) Math.min(BLOCK, file.size() - at);
                file.slice(at, count, ByteOrder.LITTLE_ENDIAN).copyTo(0, block, 0, count);
                zstd.write(block, 0, count);
            }
        }
    }
}
