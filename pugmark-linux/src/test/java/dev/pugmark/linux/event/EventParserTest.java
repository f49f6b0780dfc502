package dev.pugmark.linux.event;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.FakeSysfs;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EventParserTest {
    @TempDir
    Path root;

    private static List<EventSpec> flat(List<EventGroup> groups) {
        return groups.stream().flatMap(group -> group.members().stream()).toList();
    }

    /** perf reads the same tree, and prints the attr before it tries to open it. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "instructions:u",
                "branch-misses:kh",
                "cs:k",
                "L1-dcache-load-misses:u",
                "dTLB-stores:u",
                "LLC-prefetch-misses:uI",
                "r1a8:upp",
                "cpu/event=0xa8,umask=0x1,cmask=2,inv/u",
                "cpu/mem-stores,ldlat=50/uD",
                "cpu/config=0x1234,config1=7/k",
                "cpu/r1a8/u",
                "mem-stores:u",
                "split/event=0xabc,far=9/u",
                "split/open,far=3/u",
                "mem:0x1000/8:w:u",
                "mem:4096:u"
            })
    void attrsEqualPerfs(String event) {
        EventAttr ours = flat(new FakeSysfs(root)
                        .intel()
                        .write("devices/system/cpu/online", "0")
                        .parser()
                        .parse(event))
                .getFirst()
                .attr();
        ProcessBuilder perf = new ProcessBuilder(Prerequisites.tool("perf"), "stat", "-vv", "-e", event, "true");
        perf.environment().put("SYSFS_PATH", root.toString());
        String printed = Run.of(perf).err();
        assertThat(printed).contains("perf_event_attr:");
        String attr = printed.split("perf_event_attr:\n", -1)[1].split("-----", -1)[0];
        for (String field :
                "type config config1 config2 bp_type exclude_user exclude_kernel exclude_hv exclude_idle precise_ip pinned"
                        .split(" ", -1)) {
            Matcher value = Pattern.compile("[ ]" + field + "(?: })? +(\\w+)").matcher(attr);
            long theirs = value.find() ? Terms.number(value.group(1), field) : 0;
            assertThat(ours.get(AttrField.valueOf(field.toUpperCase(Locale.ROOT))))
                    .as(field)
                    .isEqualTo(theirs);
        }
    }

    /** perf 6.1 ORs the two, and so asks for 51. */
    @Test
    void aTermReplacesTheAliasesOwn() {
        assertThat(new FakeSysfs(root)
                        .intel()
                        .parser()
                        .parse("cpu/mem-loads,ldlat=50/")
                        .getFirst()
                        .leader()
                        .attr()
                        .get(AttrField.CONFIG1))
                .isEqualTo(50);
    }

    @Test
    void groupsTakeModifiersAndKeepCommasInsideTerms() {
        List<EventGroup> groups = new FakeSysfs(root)
                .intel()
                .parser()
                .parse("pair{cycles,cpu/event=1,umask=2,name=mine/}:uD, mem:0x10/4:w,faults/period=7/");
        assertThat(groups).extracting(group -> group.members().size()).containsExactly(2, 1, 1);
        assertThat(flat(groups))
                .extracting(EventSpec::name)
                .containsExactly("cycles", "mine", "mem:0x10/4:w", "faults/period=7/");
        assertThat(groups.getFirst().members()).allMatch(event -> event.attr().is(AttrField.EXCLUDE_KERNEL));
        assertThat(groups.getFirst().members())
                .extracting(event -> event.attr().is(AttrField.PINNED))
                .containsExactly(true, false);
        assertThat(groups.getLast().leader().attr().get(AttrField.SAMPLE_PERIOD))
                .isEqualTo(7);
    }

    @Test
    void onHybridProcessorsEachKindOfCoreGetsItsOwnEventsAndGroups() {
        List<EventGroup> groups =
                new FakeSysfs(root).hybrid().parser().parse("{cycles:u,instructions},r3c,cpu_atom/branches/");
        assertThat(flat(groups))
                .extracting(event -> event.name() + " " + event.attr().type() + " "
                        + Long.toHexString(event.attr().config()) + " " + event.cpus())
                .containsExactly(
                        "cpu_core/cycles/u 0 400000000 [0]",
                        "cpu_core/instructions/ 0 400000001 [0]",
                        "cpu_atom/cycles/u 0 a00000000 [1]",
                        "cpu_atom/instructions/ 0 a00000001 [1]",
                        "cpu_core/r3c/ 4 3c [0]",
                        "cpu_atom/r3c/ 10 3c [1]",
                        "cpu_atom/branches/ 0 a00000004 [1]");
        assertThat(groups).hasSize(5);
    }

    @Test
    void anUncoreNameStandsForEveryUnit() {
        List<EventSpec> events = flat(new FakeSysfs(root).intel().parser().parse("imc/cas/"));
        assertThat(events).extracting(event -> event.attr().type()).containsExactly(20, 21);
        assertThat(events).allMatch(event -> event.has(EventSpec.Trait.CPU_WIDE));
        assertThat(events.getFirst().scale()).isEqualTo(64.0 / (1 << 20));
    }

    @Test
    void tracepointsMatchGlobs() {
        FakeSysfs machine = new FakeSysfs(root)
                .write("kernel/tracing/events/sched/sched_switch/id", "300")
                .write("kernel/tracing/events/sched/sched_waking/id", "301");
        assertThat(flat(machine.parser().parse("sched:sched_*:k")))
                .extracting(event -> event.name() + "=" + event.attr().config())
                .containsExactly("sched:sched_switch:k=300", "sched:sched_waking:k=301");
        assertThatThrownBy(() -> machine.parser().parse("sched:sched_swich"))
                .hasMessageContaining("did you mean sched:sched_switch");
    }

    @Test
    void vendorTablesBecomeTerms() {
        FakeSysfs machine = new FakeSysfs(root)
                .intel()
                .write("tables/model/core.json", """
                {"Header": {"Info": "made up"}, "Events": [
                  {"EventName": "SLOW.LOADS", "EventCode": "0xCD", "UMask": "0x01", "MSRIndex": "0x3F6", "MSRValue": "0x80"},
                  {"EventName": "IDLE.EDGES", "EventCode": "0xB7, 0xBB", "UMask": "0x2", "CounterMask": "3", "Invert": "1", "EdgeDetect": "1", "AnyThread": "0"},
                  {"EventName": "INST_RETIRED.ANY", "EventCode": "0x00", "UMask": "0x01"},
                  {"EventName": "UNC.READS", "EventCode": "0x5", "Unit": "iMC"},
                  {"ArchStdEvent": "COMMON"}]}""")
                .write("tables/common.json", "[{\"EventName\": \"COMMON\", \"EventCode\": \"0x11\"}]");
        EventParser parser = new EventParser(new EventCatalog(machine.sysfs(), root.resolve("tables/model")));
        assertThat(flat(parser.parse(
                        "slow.loads:pp,idle.edges,inst_retired.any,unc.reads,common,cpu/slow.loads,cmask=1/")))
                .extracting(event -> "%d %x %x"
                        .formatted(
                                event.attr().type(),
                                event.attr().config(),
                                event.attr().get(AttrField.CONFIG1)))
                .containsExactly("4 1cd 80", "4 38402b7 0", "4 c0 0", "20 5 0", "21 5 0", "4 11 0", "4 10001cd 80");
        machine.write("tables/model/core.json", "[{\"EventName\": ");
        assertThatThrownBy(() -> new EventCatalog(machine.sysfs(), root.resolve("tables/model")).entries())
                .hasMessageContaining("core.json is not JSON");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "instrutions|did you mean instructions",
                "cpu/evnt=1/|did you mean event",
                "cpu/mem-lods/|did you mean mem-loads",
                "cpo/event=1/|did you mean cpu",
                "cpu/event=0x100/|the most is 0xff",
                "faults/max-stack=99999/|from 0 to 65535",
                "faults/period=0/|period=0 is out of range",
                "faults/freq=0/|freq=0 is out of range",
                "cycles:z|unknown modifier",
                "cycles:pppp|too many p",
                "{cycles|unmatched brace",
                "cpu/event=1|unmatched slash",
                "cycles,,cs|empty item",
                "split/open/|needs a value",
                "mem:zz|needs a decimal",
                "mem:16:wx|not both",
                "{a,{b}}|none inside it"
            })
    void mistakesAreNamed(String event, String message) {
        assertThatThrownBy(() -> new FakeSysfs(root).intel().parser().parse(event))
                .isInstanceOf(PugmarkException.class)
                .hasMessageContaining(message);
    }

    @Test
    void anyTextParsesOrGetsAMessage() {
        EventParser parser = new FakeSysfs(root).intel().parser();
        String[] pieces = {
            "cycles", "cpu", "mem:", "0x10", "/", "/", ":", ",", "{", "}", "=", "event", "u", "p", "r1", "*", "'",
            "name", "..", " ", "\\E", "imc", "-"
        };
        Random random = new Random(4);
        int parsed = 0;
        for (int i = 0; i < 3000; i++) {
            String text = random.ints(1 + random.nextInt(6), 0, pieces.length)
                    .mapToObj(n -> pieces[n])
                    .collect(Collectors.joining());
            try {
                assertThat(parser.parse(text)).as(text).isNotEmpty();
                parsed++;
            } catch (PugmarkException refused) {
                assertThat(refused.getMessage()).as(text).isNotBlank();
            }
        }
        assertThat(parsed).isPositive();
    }
}
