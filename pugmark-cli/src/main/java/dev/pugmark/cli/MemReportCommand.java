package dev.pugmark.cli;

import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.profile.ProfileKind;
import dev.pugmark.analysis.report.MemoryKeys;
import dev.pugmark.analysis.report.SortKey;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.export.text.report.SharedPages;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.records.SampleType;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(description = "Shows which code touches which data. Rows are weighted by latency where the samples have one.")
final class MemReportCommand extends ReportCommand {
    @Option(
            names = {"-p", "--phys-data"},
            description = "Add the physical page to the default keys.")
    private boolean physical;

    @Override
    public List<String> withheldNames() {
        return List.of("--off-cpu", "--wall", "--critical-path");
    }

    @Override
    List<SortKey> defaultKeys(PerfData data) {
        List<SortKey> keys =
                new ArrayList<>(MemoryKeys.defaults(data.wholeHeader().events().list()));
        if (physical && keys.stream().noneMatch(key -> key.name().equals("phys_page"))) {
            keys.addAll(SortKey.parse("phys_page"));
        }
        return keys;
    }

    @Override
    ProfileKind subject() {
        return ProfileKind.ACCESSES;
    }

    @Override
    void printAfterTable(Profile profile, OpenRecording opened, Console console) {
        PerfData data = profile.summary().data();
        long without = profile.summary().quality().passed() - profile.samples();
        if (without > 0) {
            console.remark(
                    "left out " + Numbers.count(without, "sample")
                            + " without a data address: only accesses to memory have one, and only with faults, breakpoints, PEBS, IBS or SPE as the event");
        }
        if (!data.header().events().anySamples(SampleType.PHYS_ADDR)) {
            return;
        }
        if (data.input().path() == null) {
            console.remark("the list of shared physical pages needs a second pass; save the pipe to a file to get it");
        } else {
            console.print(SharedPages.of(opened));
        }
    }
}
