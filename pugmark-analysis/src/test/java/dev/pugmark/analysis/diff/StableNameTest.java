package dev.pugmark.analysis.diff;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StableNameTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            parse.constprop.0.isra.0.cold                          | parse
            f(int) [clone .part.0] [clone .cold]                   | f(int)
            core::fmt::write.llvm.8412345                          | core::fmt::write
            memcpy@@GLIBC_2.14                                     | memcpy
            memcpy@plt                                             | memcpy@plt
            java.util.Collections.partition                        | java.util.Collections.partition
            void Sorter.part(int[], int)                           | void Sorter.part(int[], int)
            int Main$$Lambda$14/0x0000000800c03000.applyAsInt(int) | int Main$$Lambda.applyAsInt(int)
            """)
    void dropsOnlyWhatABuildAdds(String name, String stable) {
        assertThat(StableName.of(name)).isEqualTo(stable);
    }
}
