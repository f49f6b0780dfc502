package dev.pugmark.machine.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.base.bytes.CacheFolder;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.binary.elf.BuildId;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import javax.net.ssl.HttpsURLConnection;
import org.jspecify.annotations.Nullable;

/** Fetches files by build id from the servers of {@code $DEBUGINFOD_URLS}, into the cache. Thread-safe. */
final class Debuginfod {
    private static final long USUAL_TIMEOUT_SECONDS = 90;
    private static final long CONNECT_SECONDS = 10;
    /** A server that sends less than this within the timeout is given up. */
    private static final long LEAST_PROGRESS = 100_000;
    /** How long a server's word that it lacks a file is believed. */
    private static final long MISS_MILLIS = 600_000;

    /** {@code wantsSignatures} is whether the list asks that its files' IMA signatures be checked. */
    private record Server(String url, boolean wantsSignatures) {}

    private final List<Server> servers;
    private final boolean mayDownload;
    private final Findings findings;
    private final Set<String> failed = ConcurrentHashMap.newKeySet();

    private Debuginfod(List<Server> servers, boolean mayDownload, Findings findings) {
        this.servers = servers;
        this.mayDownload = mayDownload;
        this.findings = findings;
    }

    /** Without {@code mayDownload} it gives only what was fetched before. */
    static Debuginfod of(String urls, boolean mayDownload, Findings findings) {
        List<Server> servers = new ArrayList<>();
        boolean wantsSignatures = false;
        for (String word : urls.strip().split("\\s+", -1)) {
            if (word.startsWith("ima:")) {
                wantsSignatures = word.equals("ima:enforcing");
            } else {
                servers.add(new Server(word, wantsSignatures));
            }
        }
        return new Debuginfod(servers, mayDownload, findings);
    }

    /** Whether a file is one that was fetched. */
    static boolean isDownload(String file) {
        return file.startsWith(CacheFolder.defaultFolder() + "/") && file.endsWith(".fetched");
    }

    /** {@code part} is debuginfo or executable. */
    @Nullable
    Path elf(BuildId id, String part) {
        return fetch(id, part, file -> new Search().elf(file.toString(), Search.mustHave(id)) != null);
    }

    @Nullable
    Path source(BuildId id, String absolutePath) {
        String path = URLEncoder.encode(absolutePath, UTF_8).replace("%2F", "/").replace("+", "%20");
        // The server would remove the dots too, but a proxy before it could take them to leave the protocol's paths.
        String normal =
                URI.create("/" + path.replaceFirst("^/+", "")).normalize().toString();
        return normal.startsWith("/..") ? null : fetch(id, "source" + normal, _ -> true);
    }

    private @Nullable Path fetch(BuildId id, String part, Predicate<Path> check) {
        CacheFolder cache = CacheFolder.usual();
        Path file = cache.path().resolve(digest(id + "/" + part) + ".fetched");
        if (cache.open(file) != null) {
            return file;
        }
        for (Server entry : mayDownload ? servers : List.<Server>of()) {
            String server = entry.url();
            boolean isFolder = server.startsWith("file:");
            String url = server.replaceFirst("/+$", "") + "/buildid/" + id + "/" + part;
            Path miss = cache.path().resolve(digest(url) + ".missed");
            if (failed.contains(server)
                    || System.currentTimeMillis() - miss.toFile().lastModified() < MISS_MILLIS) {
                continue;
            }
            try {
                boolean found = isFolder ? copyFromFolder(url, cache, file, check) : download(url, cache, file, check);
                if (!found && !isFolder) {
                    cache.store(miss, _ -> {}, _ -> true);
                }
                cache.trim();
                if (found && entry.wantsSignatures()) {
                    findings.add(FindingKind.DEBUGINFOD
                            .about(
                                    shown(server),
                                    "debuginfod: the IMA signatures of " + shown(server) + " are not checked")
                            .consequence("; its files are only read, never run"));
                }
                if (found) {
                    return file;
                }
            } catch (IOException | URISyntaxException | IllegalArgumentException e) {
                failed.add(server);
                findings.add(FindingKind.DEBUGINFOD
                        .about(
                                shown(server),
                                "debuginfod: " + shown(server) + " is not asked again in this run: "
                                        + shown(String.valueOf(e.getMessage())))
                        .remedy(". Check DEBUGINFOD_URLS, or unset it"));
            }
        }
        return null;
    }

    private boolean copyFromFolder(String url, CacheFolder cache, Path file, Predicate<Path> check)
            throws IOException, URISyntaxException {
        Path source = Path.of(new URI(url.replaceFirst("^file://localhost/", "file:///")));
        if (!Files.isRegularFile(source)) {
            return false;
        }
        try (InputStream in = Files.newInputStream(source)) {
            return store(url, in, Files.size(source), cache, file, check);
        }
    }

    private boolean download(String url, CacheFolder cache, Path file, Predicate<Path> check)
            throws IOException, URISyntaxException {
        if (!url.startsWith("http://") && !url.startsWith("https://")) {
            throw new IOException("only http, https and file are supported");
        }
        long timeout = timeoutSeconds();
        HttpURLConnection connection = Proxies.open(new URI(url).toURL(), System.getenv());
        try {
            if (connection instanceof HttpsURLConnection secure) {
                MachineTrust.applyTo(secure);
            }
            connection.setRequestProperty("User-Agent", "pugmark");
            connection.setConnectTimeout((int) TimeUnit.SECONDS.toMillis(Math.min(timeout, CONNECT_SECONDS)));
            connection.setReadTimeout((int) Math.min(Integer.MAX_VALUE, TimeUnit.SECONDS.toMillis(timeout)));
            int status = connection.getResponseCode();
            if (status == HttpURLConnection.HTTP_NOT_FOUND) {
                return false;
            }
            if (status != HttpURLConnection.HTTP_OK) {
                throw new IOException("it answered with status " + status);
            }
            return store(url, connection.getInputStream(), connection.getContentLengthLong(), cache, file, check);
        } catch (IOException e) {
            throw Proxies.applies(connection.getURL(), System.getenv())
                    ? new IOException(e.getMessage() + " (through the environment's proxy)", e)
                    : e;
        } finally {
            connection.disconnect();
        }
    }

    /** {@code length} is -1 if it is not known. */
    private boolean store(String url, InputStream in, long length, CacheFolder cache, Path file, Predicate<Path> check)
            throws IOException {
        long limit = Math.min(cache.limit(), setting("DEBUGINFOD_MAXSIZE", Long.MAX_VALUE));
        if (length > limit) {
            findings.add(FindingKind.DEBUGINFOD
                    .about(
                            shown(url),
                            "debuginfod: " + shown(url) + " is too large for DEBUGINFOD_MAXSIZE or PUGMARK_CACHE_MB")
                    .consequence(", and is not fetched"));
            return false;
        }
        boolean stored = cache.store(file, out -> copy(in, length, out, limit), check);
        if (!stored) {
            findings.add(FindingKind.DEBUGINFOD
                    .about(shown(url), "debuginfod: " + shown(url) + " is not an ELF file with that build id")
                    .consequence(", and is not used"));
        }
        return stored;
    }

    private static void copy(InputStream in, long length, FileChannel out, long limit) throws IOException {
        long timeout = timeoutSeconds();
        byte[] block = new byte[1 << 16];
        long checkedSize = 0;
        long checkedNanos = System.nanoTime();

        for (int count; (count = in.read(block)) >= 0; ) {
            for (ByteBuffer rest = ByteBuffer.wrap(block, 0, count); rest.hasRemaining(); ) {
                out.write(rest);
            }
            if (out.position() - checkedSize >= LEAST_PROGRESS) {
                checkedSize = out.position();
                checkedNanos = System.nanoTime();
            }
            if (out.position() > limit || System.nanoTime() - checkedNanos > TimeUnit.SECONDS.toNanos(timeout)) {
                throw new IOException(
                        out.position() > limit ? "it sent more than " + limit + " bytes" : "it is too slow");
            }
        }
        if (out.position() < length) {
            throw new IOException("its answer broke off");
        }
    }

    private static long timeoutSeconds() {
        return setting("DEBUGINFOD_TIMEOUT", USUAL_TIMEOUT_SECONDS);
    }

    private static long setting(String variable, long usual) {
        String text = System.getenv().getOrDefault(variable, "");
        return text.matches("0*[1-9]\\d{0,17}") ? Long.parseLong(text) : usual;
    }

    /** Remarks end up in pages that are passed on, so a password in a URL is left out. */
    private static String shown(String url) {
        return url.replaceFirst("//.*@", "//");
    }

    private static String digest(String text) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8)), 0, 20);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
