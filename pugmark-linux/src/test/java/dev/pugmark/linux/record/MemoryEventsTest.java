package dev.pugmark.linux.record;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.linux.FakeSysfs;
import dev.pugmark.recording.records.AttrField;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MemoryEventsTest {
    @TempDir
    Path root;

    private List<String> chosen(FakeSysfs machine, boolean stores) {
        return machine
                .parser()
                .parse(MemoryEvents.choose(machine.sysfs(), true, stores, 0).events())
                .stream()
                .map(group -> group.members().stream()
                        .map(event -> "%d:%x:%d"
                                .formatted(
                                        event.attr().type(),
                                        event.attr().config(),
                                        event.attr().get(AttrField.CONFIG1)))
                        .collect(Collectors.joining("+")))
                .toList();
    }

    @Test
    void eachMachineGetsItsOwnMechanism() {
        assertThat(chosen(new FakeSysfs(root.resolve("a")).intel(), true)).containsExactly("4:1cd:30", "4:82d0:0");
        assertThat(chosen(new FakeSysfs(root.resolve("b")).hybrid(), false))
                .containsExactly("4:8203:0+4:1cd:30", "10:5d0:30");
        assertThat(chosen(new FakeSysfs(root.resolve("c")).pmu("ibs_op", "type=11"), true))
                .containsExactly("11:0:0");
        assertThat(chosen(new FakeSysfs(root.resolve("d")).spe(), false)).containsExactly("77:200010000:0");
        assertThat(chosen(new FakeSysfs(root.resolve("e")), true)).containsExactly("1:5:0");
    }
}
