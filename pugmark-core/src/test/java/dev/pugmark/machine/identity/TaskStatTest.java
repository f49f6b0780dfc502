package dev.pugmark.machine.identity;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class TaskStatTest {
    @Test
    void aNameMayHoldWhatLooksLikeFields() {
        TaskStat stat = new TaskStat("7 (a) Z (b) S 1 70 7 0 71 0 0 0 0 0 14 15 0 0 20 0 1 0 22 0");
        assertThat(List.of(stat.text(TaskStat.STATE), stat.text(TaskStat.GROUP), stat.text(TaskStat.TERMINAL_GROUP)))
                .containsExactly("S", "70", "71");
        assertThat(stat.nanos(TaskStat.SYSTEM_TIME)).isEqualTo(150_000_000);
        assertThat(stat.nanos(TaskStat.START_TIME)).isEqualTo(220_000_000);
        assertThat(new TaskStat("").nanos(TaskStat.SYSTEM_TIME)).isZero();
    }
}
