package dev.pugmark.machine.image;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Only the choice is tested here: nothing is connected to. */
class ProxiesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            http://a.test      | http_proxy  |                 | true
            http://a.test      | HTTP_PROXY  |                 | false
            http://a.test      | https_proxy |                 | false
            https://a.test     | HTTPS_PROXY |                 | true
            https://a.test     | http_proxy  |                 | false
            https://a.test     | ALL_PROXY   |                 | true
            http://a.test      | all_proxy   | *               | false
            http://B.a.test:80 | http_proxy  | x.test, .A.test | false
            http://ba.test     | http_proxy  | a.test,         | true
            http://127.0.1.1   | http_proxy  | 127.0.0.0/23    | false
            http://127.0.1.1   | http_proxy  | 127.0.0.0/24    | true
            http://[::1]:8002  | http_proxy  | ::1             | false
            """)
    void theVariablesMeanWhatTheyDoToCurl(String url, String variable, String exempt, boolean proxied)
            throws IOException {
        Map<String, String> environment = Map.of(variable, "127.0.0.1:1", "NO_PROXY", exempt == null ? "" : exempt);
        assertThat(Proxies.applies(URI.create(url).toURL(), environment)).isEqualTo(proxied);
    }
}
