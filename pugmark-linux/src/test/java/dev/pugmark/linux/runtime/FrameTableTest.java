package dev.pugmark.linux.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.text.Execution;
import org.junit.jupiter.api.Test;

class FrameTableTest {
    @Test
    void framesPastTheLimitHaveNoNames() {
        FrameTable frames = new FrameTable(_ -> {});
        int method = frames.method("m", "");
        int first = frames.frame(method, 1, Execution.COMPILED, 0);
        int last = first;
        for (int i = 0; i < 1 << 21; i++) {
            last = frames.frame(method, 1, Execution.INLINED, last);
        }
        assertThat(last).isEqualTo(frames.unnamed());
        assertThat(frames.frame(method, 1, Execution.COMPILED, 0)).isEqualTo(first);
    }

    @Test
    void namesAreForgottenWhenTheyTakeTooMuchRoomButNoNumberIsUsedTwice() {
        FrameTable frames = new FrameTable(_ -> {});
        int first = frames.method("first", "");
        String padding = "x".repeat(5000);
        for (int i = 1; i <= 5000; i++) {
            assertThat(frames.method(i + padding, padding)).isEqualTo(first + i);
        }
        assertThat(frames.method("first", "")).isEqualTo(first + 5001);
    }
}
