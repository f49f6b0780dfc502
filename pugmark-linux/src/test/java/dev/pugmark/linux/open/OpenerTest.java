package dev.pugmark.linux.open;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.linux.SimulatedKernel;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.event.EventParser;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.host.Permissions;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.records.AttrField;
import dev.pugmark.records.EventAttr;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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
}
