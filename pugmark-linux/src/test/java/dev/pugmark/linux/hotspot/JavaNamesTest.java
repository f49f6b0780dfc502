package dev.pugmark.linux.hotspot;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JavaNamesTest {
    @Test
    void aMethodHasItsClassAndItsParameters() {
        assertThat(JavaNames.method("a/b/C$D", "run", "([[JLjava/util/Map$Entry;LTop;Z)La/b/C;"))
                .isEqualTo("a.b.C$D.run(long[][], Map$Entry, Top, boolean)");
        assertThat(JavaNames.method("a/C$$Lambda+0x00007f01", "get", "()V")).isEqualTo("a.C$$Lambda/0x00007f01.get()");
        assertThat(JavaNames.file("a/b/C$D", "C.java")).isEqualTo("a/b/C.java");
    }

    /** Freed memory can hold anything. */
    @ParameterizedTest
    @ValueSource(strings = {"", "I", "(I", "([)V", "(La/B)La/C;", "(Q)V"})
    void whatIsNoDescriptorGivesNoName(String descriptor) {
        assertThat(JavaNames.method("C", "run", descriptor)).isNull();
    }
}
