package dev.pugmark.linux.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.linux.SimulatedKernel;
import dev.pugmark.linux.event.Sysfs;
import dev.pugmark.linux.sys.Errno;
import org.junit.jupiter.api.Test;

class DoctorTest {
    @Test
    void aRefusedSecondMappingOfTheSameSizeNamesTheKernelsFault() {
        assertThatThrownBy(() -> new Trials(new SimulatedKernel(), Sysfs.live()).secondMapping(true))
                .hasMessageContainingAll("CONFIG_PERF_USE_VMALLOC", "60490e796665");
    }

    @Test
    void whereEverythingIsRefusedNoProbeOfTheKernelSaysYes() {
        SimulatedKernel kernel = new SimulatedKernel();
        kernel.refusal = _ -> Errno.ENOSYS;
        assertThat(Doctor.examine(kernel, Sysfs.live()))
                .filteredOn(finding -> finding.verdict() == Observation.Verdict.YES)
                .extracting(Observation::id)
                .isSubsetOf("sampling", "kernel_symbols", "vendor_events", "tracepoints", "trace_hardware");
    }
}
