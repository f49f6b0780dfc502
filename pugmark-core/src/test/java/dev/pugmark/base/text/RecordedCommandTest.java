package dev.pugmark.base.text;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RecordedCommandTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "pugmark profile -- ./db",
                "/usr/bin/perf record ./db",
                "perf record -g ./db",
                "perf record -gF 99 -o record -e cycles:u --call-graph dwarf --user-regs ./db",
                "perf record -F99 -ecycles:u -Sc -z --freq=5 ./db",
                "perf mem record -t load ./db",
                "simpleperf record -f 1000 --duration 1.5 ./db"
            })
    void theProgramsArgumentsAreLeftOut(String start) {
        String arguments = " record -p secret -- secret";
        for (List<String> words : List.of(List.of((start + arguments).split(" ")), List.of(start + arguments))) {
            RecordedCommand command = new RecordedCommand(words);
            assertThat(command.title(false)).isEqualTo("./db");
            assertThat(command.line(false)).isEqualTo(start);
            assertThat(command.title(true)).isEqualTo("./db" + arguments);
        }
    }
}
