package dev.pugmark.machine.image;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.List;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** A release's own runtime has no certificates, so that it trusts whom the machine that it runs on trusts. */
final class MachineTrust {
    /** Debian and Arch; Fedora; openSUSE; Alpine and macOS. */
    private static final List<String> BUNDLES = List.of(
            "/etc/ssl/certs/ca-certificates.crt",
            "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
            "/etc/ssl/ca-bundle.pem",
            "/etc/ssl/cert.pem");

    private static @Nullable SSLSocketFactory sockets;

    private MachineTrust() {}

    /** Java's own trust store goes first, if it has one. */
    static synchronized void applyTo(HttpsURLConnection connection) throws IOException {
        if (System.getProperty("javax.net.ssl.trustStore") == null
                && !Files.exists(Path.of(System.getProperty("java.home"), "lib", "security", "cacerts"))) {
            sockets = sockets != null ? sockets : trusting(bundle());
            connection.setSSLSocketFactory(sockets);
        }
    }

    static SSLSocketFactory trusting(Path bundle) throws IOException {
        try (InputStream in = Files.newInputStream(bundle)) {
            KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
            store.load(null, null);
            for (Certificate certificate :
                    CertificateFactory.getInstance("X.509").generateCertificates(in)) {
                store.setCertificateEntry(Integer.toString(store.size()), certificate);
            }
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(store);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, trust.getTrustManagers(), null);
            return context.getSocketFactory();
        } catch (GeneralSecurityException | IOException e) {
            throw new IOException("the certificates in " + bundle + " cannot be read (" + e.getMessage() + ")", e);
        }
    }

    private static Path bundle() throws IOException {
        String chosen = System.getenv().getOrDefault("SSL_CERT_FILE", "");
        return !chosen.isEmpty()
                ? Path.of(chosen)
                : BUNDLES.stream()
                        .map(Path::of)
                        .filter(Files::exists)
                        .findFirst()
                        .orElseThrow(
                                () -> new IOException(
                                        "this machine has no trusted certificates; install ca-certificates, or set SSL_CERT_FILE"));
    }
}
