package dev.pugmark.linux.open;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.linux.SimulatedKernel;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.event.EventParser;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.host.Permissions;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleType;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OpenerTest {
    private final SimulatedKernel kernel = new SimulatedKernel();
    private final List<String> remarks = new ArrayList<>();

    private static EventSpec sampled(String name) {
        return new EventParser().parse(name).getFirst().leader().with(AttrField.SAMPLE_PERIOD, 1000);
    }

    private EventSpec open(EventSpec event) {
        return new Opener(kernel, remarks::add).open(event, Target.CALLER, null).event();
    }

    @Test
    void anOlderKernelLosesDeferralAndNothingElse() {
        kernel.refusal =
                attr -> attr.is(AttrField.DEFER_CALLCHAIN) || attr.is(AttrField.DEFER_OUTPUT) ? Errno.EINVAL : 0;
        EventAttr opened = open(sampled("cpu-clock")
                        .with(AttrField.DEFER_CALLCHAIN, 1)
                        .with(AttrField.DEFER_OUTPUT, 1)
                        .with(AttrField.BUILD_ID, 1))
                .attr();
        assertThat(opened.is(AttrField.DEFER_CALLCHAIN)).isFalse();
        assertThat(opened.is(AttrField.BUILD_ID)).isTrue();
        assertThat(remarks).singleElement().asString().contains("cannot defer callchains");
    }

    @Test
    void precisionFallsToTheHighestThatOpens() {
        kernel.refusal = attr -> attr.get(AttrField.PRECISE_IP) > 1 ? Errno.EOPNOTSUPP : 0;
        assertThat(open(sampled("cycles:P")).attr().get(AttrField.PRECISE_IP)).isEqualTo(1);
        assertThat(remarks).isEmpty();
        assertThat(open(sampled("cycles:ppp")).attr().get(AttrField.PRECISE_IP)).isEqualTo(1);
        assertThat(remarks).singleElement().asString().contains("precision 1");
    }

    @Test
    void aPmuThatRejectsGuestExclusionKeepsItsPrecision() {
        kernel.refusal = attr -> attr.is(AttrField.EXCLUDE_GUEST) ? Errno.EINVAL : 0;
        assertThat(open(sampled("cycles:pp")).attr().get(AttrField.PRECISE_IP)).isEqualTo(2);
    }

    @Test
    void modesThatTheUserChoseAreNeverChanged() {
        kernel.refusal = attr -> attr.is(AttrField.EXCLUDE_KERNEL) ? 0 : Errno.EACCES;
        assertThatThrownBy(() -> open(sampled("cpu-clock:k"))).isInstanceOf(OpenRefusedException.class);
        assertThat(open(sampled("cpu-clock")).name()).isEqualTo("cpu-clock:u");
    }

    @Test
    void aPmuThatCannotLeaveOutTheKernelIsForbiddenAndNotInvalid() {
        kernel.refusal = attr -> attr.is(AttrField.EXCLUDE_KERNEL) ? Errno.EINVAL : Errno.EACCES;
        assertThatThrownBy(() -> open(EventSpec.of("msr/tsc/", 12, 0)))
                .isInstanceOfSatisfying(
                        OpenRefusedException.class, e -> assertThat(e.errno()).isEqualTo(Errno.EACCES));
        assertThatThrownBy(() -> open(sampled("LLC-loads")))
                .isInstanceOfSatisfying(
                        OpenRefusedException.class,
                        e -> assertThat(e.isUnsupported()).isTrue());
    }

    @ParameterizedTest
    @CsvSource({
        "13, 3, false, perf_event_paranoid=2",
        "1, 2, true, seccomp",
        "38, 2, false, CONFIG_PERF_EVENTS",
        "1, 2, false, security module"
    })
    void aBlanketRefusalIsTracedToItsCause(int errno, int paranoid, boolean seccomp, String cause) {
        kernel.refusal = _ -> errno;
        Diagnosis diagnosis = new Diagnosis(kernel, new Permissions(paranoid, 0, seccomp, false));
        assertThat(diagnosis.explain(sampled("cycles"), Target.CALLER, false, errno))
                .contains(cause);
    }

    @Test
    void aRefusalThatNoParanoidLevelCuresNamesItsOwnCause() {
        Diagnosis diagnosis = new Diagnosis(kernel, new Permissions(1, 0, false, false));
        EventSpec clock = sampled("cpu-clock");
        assertThat(diagnosis.explain(sampled("mem:0xffffffff81000000:w"), Target.CALLER, false, Errno.EPERM))
                .contains("CAP_SYS_ADMIN");
        assertThat(diagnosis.explain(clock.with(AttrField.NAMESPACES, 1), Target.CALLER, false, Errno.EACCES))
                .contains("CAP_PERFMON");
        EventSpec withStack = clock.with(AttrField.SAMPLE_TYPE, SampleType.STACK_USER);
        assertThat(diagnosis.explain(withStack, Target.CALLER, false, Errno.ENOSYS))
                .contains("--call-graph fp");
        assertThat(diagnosis.explain(clock, Target.CALLER, true, Errno.E2BIG)).contains("split the group");
        assertThat(diagnosis.explain(clock.with(AttrField.CONFIG3, 1), Target.CALLER, true, Errno.E2BIG))
                .contains("config3");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, Errno.EINVAL, Errno.EOPNOTSUPP})
    void theVectorLengthIsSampledWhereItCanBe(int errno) {
        kernel.refusal = attr -> attr.get(AttrField.SAMPLE_REGS_USER) >>> 46 != 0 ? errno : 0;
        EventSpec opened = open(sampled("cycles").with(AttrField.SAMPLE_REGS_USER, (1L << 33) - 1 | 1L << 46));
        assertThat(opened.attr().get(AttrField.SAMPLE_REGS_USER))
                .isEqualTo(errno == 0 ? 0x4001ffffffffL : 0x1ffffffffL);
        assertThat(opened.isSoftware()).isFalse();
        assertThat(remarks).isEmpty();
    }

    @Test
    void anAttachIsMadeAfreshWhenAThreadIsBornDuringIt() {
        Iterator<List<Integer>> listings =
                List.of(List.of(7), List.of(7, 8), List.of(7, 8), List.of(8)).iterator();
        OpenEvents.Plan plan = new OpenEvents.Plan(OpenEvents.Plan.ANY_CPU, _ -> false, false);
        try (OpenEvents events =
                new OpenEvents(new Opener(kernel, remarks::add), List.of(new EventGroup(sampled("cpu-clock"))), plan)) {
            events.attach(listings::next);
            assertThat(events.list().getFirst().instances())
                    .extracting(instance -> instance.target().thread())
                    .containsExactly(7, 8);
            assertThat(kernel.open()).hasSize(2);
        }
    }

    @Test
    void countsInInheritedSamplesGetTheirRemedyOnKernelsThatRefuseThem() {
        kernel.refusal = attr -> attr.is(AttrField.INHERIT) && attr.samples(SampleType.READ) ? Errno.EINVAL : 0;
        EventSpec leader = sampled("cycles").with(AttrField.SAMPLE_TYPE, SampleType.READ | SampleType.TID);
        assertThatThrownBy(() -> open(leader.with(AttrField.INHERIT, 1)))
                .hasMessageContainingAll("Linux 6.12", "add -i");
        assertThat(open(leader).attr().samples(SampleType.READ)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 4})
    void aDistributionsOwnParanoidLevelIsNotLiftedByPerfmon(int paranoid) {
        kernel.refusal = _ -> Errno.EACCES;
        EventSpec event = sampled("cycles");
        assertThat(new Diagnosis(kernel, new Permissions(paranoid, 1L << 38, true, false))
                        .explain(event, Target.CALLER, false, Errno.EACCES))
                .contains("only CAP_SYS_ADMIN", "perf_event_paranoid=2");
        kernel.refusal = _ -> Errno.EPERM;
        assertThat(new Diagnosis(kernel, new Permissions(paranoid, 0, true, false))
                        .explain(event, Target.CALLER, false, Errno.EPERM))
                .contains("--cap-add SYS_ADMIN");
    }
}
