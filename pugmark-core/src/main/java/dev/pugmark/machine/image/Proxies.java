package dev.pugmark.machine.image;

import java.io.IOException;
import java.math.BigInteger;
import java.net.Authenticator;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.PasswordAuthentication;
import java.net.Proxy;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Connects through the proxy that the environment names, as curl does. Java itself reads only its own properties. */
final class Proxies {
    private static final int USUAL_PORT = 1080;
    private static final String NO_LOGIN_FOR_TUNNELS = "jdk.http.auth.tunneling.disabledSchemes";

    private Proxies() {}

    /** A connection that is not yet made. */
    static HttpURLConnection open(URL url, Map<String, String> environment) throws IOException {
        if (!applies(url, environment)) {
            return (HttpURLConnection)
                    (isExempt(url, environment) ? url.openConnection(Proxy.NO_PROXY) : url.openConnection());
        }
        URI proxy = parse(proxyFor(url, environment));
        boolean socks = proxy.getScheme().startsWith("socks5");
        if (proxy.getUserInfo() != null && System.getProperty(NO_LOGIN_FOR_TUNNELS) == null) {
            // Java would not send the password that the user gave for just this purpose.
            System.setProperty(NO_LOGIN_FOR_TUNNELS, "");
        }
        InetSocketAddress address =
                InetSocketAddress.createUnresolved(proxy.getHost(), proxy.getPort() < 0 ? USUAL_PORT : proxy.getPort());
        HttpURLConnection connection =
                (HttpURLConnection) url.openConnection(new Proxy(socks ? Proxy.Type.SOCKS : Proxy.Type.HTTP, address));
        if (proxy.getUserInfo() != null) {
            connection.setAuthenticator(loginOf(proxy.getUserInfo().split(":", 2)));
        }
        return connection;
    }

    static boolean applies(URL url, Map<String, String> environment) {
        return !proxyFor(url, environment).isEmpty() && !isExempt(url, environment);
    }

    /** HTTP_PROXY is left out, since a web server sets it from a request's header. */
    private static String proxyFor(URL url, Map<String, String> environment) {
        return url.getProtocol().equals("https")
                ? first(environment, "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY")
                : first(environment, "http_proxy", "all_proxy", "ALL_PROXY");
    }

    /** No message quotes the text, which may hold a password. */
    private static URI parse(String text) throws IOException {
        try {
            URI proxy = new URI(text.contains("://") ? text : "http://" + text);
            if (proxy.getHost() != null
                    && proxy.getScheme() != null
                    && (proxy.getScheme().equals("http")
                            || (proxy.getScheme().matches("socks5h?") && proxy.getUserInfo() == null))) {
                return proxy;
            }
        } catch (URISyntaxException e) {
            // Refused below.
        }
        throw new IOException(
                "the environment's proxy is neither http://[USER:PASSWORD@]HOST:PORT nor socks5://HOST:PORT");
    }

    private static Authenticator loginOf(String[] login) {
        return new Authenticator() {
            private boolean wasAsked;

            // Once, or a wrong password would be tried twenty times.
            @Override
            protected @Nullable PasswordAuthentication getPasswordAuthentication() {
                if (getRequestorType() != RequestorType.PROXY || wasAsked) {
                    return null;
                }
                wasAsked = true;
                return new PasswordAuthentication(login[0], (login.length > 1 ? login[1] : "").toCharArray());
            }
        };
    }

    private static boolean isExempt(URL url, Map<String, String> environment) {
        String host = url.getHost().toLowerCase(Locale.ROOT).replaceAll("^\\[|[].]$", "");
        for (String entry : first(environment, "no_proxy", "NO_PROXY")
                .toLowerCase(Locale.ROOT)
                .split("[,\\s]+", -1)) {
            String domain = entry.replaceAll("^\\*?\\.|\\.$", "");
            if (entry.equals("*")
                    || (!domain.isEmpty()
                            && (host.equals(domain) || host.endsWith("." + domain) || isInNetwork(host, entry)))) {
                return true;
            }
        }
        return false;
    }

    /** Whether a host is written as an address within one such as 10.0.0.0/8. No name is looked up. */
    private static boolean isInNetwork(String host, String network) {
        String[] parts = network.split("/", 2);
        try {
            byte[] address = InetAddress.ofLiteral(host).getAddress();
            byte[] base = InetAddress.ofLiteral(parts[0]).getAddress();
            int free = parts.length == 1 ? 0 : Byte.SIZE * base.length - Integer.parseUnsignedInt(parts[1]);
            return address.length == base.length
                    && new BigInteger(1, address).xor(new BigInteger(1, base)).bitLength() <= free;
        } catch (IllegalArgumentException notAnAddress) {
            return false;
        }
    }

    private static String first(Map<String, String> environment, String... names) {
        for (String name : names) {
            String value = environment.getOrDefault(name, "").strip();
            if (!value.isEmpty()) {
                return value;
            }
        }
        return "";
    }
}
