package dev.pugmark.machine.image;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MachineTrustTest {
    private static final String PASSWORD = "for-this-test";

    @TempDir
    Path folder;

    @Test
    void trustsTheCertificatesOfABundleAndNoOthers() throws Exception {
        KeyStore ours = newKey("ours");
        String other = pemOf(newKey("other"));
        connect(ours, "# As in Fedora's bundle\n" + other + "\n# The second\n" + pemOf(ours));
        assertThatThrownBy(() -> connect(ours, other)).isInstanceOf(SSLHandshakeException.class);
    }

    private void connect(KeyStore serverKey, String bundle) throws Exception {
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(serverKey, PASSWORD.toCharArray());
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), null, null);
        InetAddress here = InetAddress.getLoopbackAddress();
        try (ServerSocket server = context.getServerSocketFactory().createServerSocket(0, 1, here);
                SSLSocket client = (SSLSocket) MachineTrust.trusting(Files.writeString(folder.resolve("pem"), bundle))
                        .createSocket(here, server.getLocalPort())) {
            Thread.ofPlatform().daemon().start(() -> {
                try (Socket accepted = server.accept()) {
                    accepted.getInputStream().readAllBytes();
                } catch (IOException e) {
                    // The client has refused us.
                }
            });
            client.startHandshake();
        }
    }

    private KeyStore newKey(String name) throws Exception {
        Path keytool = Path.of(System.getProperty("java.home"), "bin", "keytool");
        Run.in(
                        folder,
                        keytool,
                        "-genkeypair",
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=" + name,
                        "-keystore",
                        name,
                        "-storepass",
                        PASSWORD)
                .succeeded();
        return KeyStore.getInstance(folder.resolve(name).toFile(), PASSWORD.toCharArray());
    }

    private static String pemOf(KeyStore store) throws Exception {
        return "-----BEGIN CERTIFICATE-----\n"
                + Base64.getMimeEncoder()
                        .encodeToString(store.getCertificate("mykey").getEncoded())
                + "\n-----END CERTIFICATE-----\n";
    }
}
