package dev.pugmark.machine.image;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Pattern;

/** Says where this distribution keeps the names that it strips from its binaries. */
final class DebugPackages {
    /** By the start of an {@code ID} in os-release. */
    private static final Map<String, String> SERVERS = Map.of(
            "debian", "debuginfod.debian.net",
            "ubuntu", "debuginfod.ubuntu.com",
            "fedora", "debuginfod.fedoraproject.org",
            "centos", "debuginfod.centos.org",
            "arch", "debuginfod.archlinux.org",
            "opensuse", "debuginfod.opensuse.org");

    private static final Pattern PACKAGED = Pattern.compile("/(usr/(?!local/)|s?bin/|lib(32|64)?/).*");

    private DebugPackages() {}

    static String remedyFor(String path) {
        boolean isInstalledHere = PACKAGED.matcher(path).matches() && new File(path).isFile();
        return remedy(isInstalledHere ? distribution() : "", System.getenv().getOrDefault("DEBUGINFOD_URLS", ""));
    }

    /** A server that has just been asked in vain is not offered again. */
    static String remedy(String distribution, String asked) {
        String server = SERVERS.get(distribution.replaceFirst("-.*", ""));
        return server == null || asked.contains(server)
                ? ". Install its debug package, or build it without stripping"
                : ". Install its debug package, or set DEBUGINFOD_URLS=https://" + server;
    }

    private static String distribution() {
        try (InputStream in = new FileInputStream("/etc/os-release")) {
            Properties release = new Properties();
            release.load(in);
            return release.getProperty("ID", "").replace("\"", "");
        } catch (IOException | IllegalArgumentException unknown) {
            return "";
        }
    }
}
