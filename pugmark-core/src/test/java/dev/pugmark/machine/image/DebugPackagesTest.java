package dev.pugmark.machine.image;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class DebugPackagesTest {
    @Test
    void theDistributionsServerIsOfferedOnceAndOnlyForItsOwnFiles() {
        assertThat(DebugPackages.remedy("opensuse-leap", ""))
                .contains("DEBUGINFOD_URLS=https://debuginfod.opensuse.org");
        assertThat(DebugPackages.remedy("debian", "https://debuginfod.debian.net/"))
                .doesNotContain("DEBUGINFOD");
        assertThat(DebugPackages.remedyFor("/home/me/app")).contains("without stripping");
    }
}
