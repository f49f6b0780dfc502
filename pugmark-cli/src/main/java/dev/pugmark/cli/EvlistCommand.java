package dev.pugmark.cli;

import dev.pugmark.base.text.Printable;
import dev.pugmark.export.text.script.AttrText;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Lists the events of a recording.")
final class EvlistCommand implements Action {
    @Mixin
    private final InputOption recording = new InputOption();

    @Option(
            names = {"-v", "--verbose"},
            description = "Show each event's attr.")
    private boolean verbose;

    @Option(
            names = {"-F", "--freq"},
            description = "Show each event's frequency or period.")
    private boolean frequency;

    @Mixin
    private final JobsOption jobs = new JobsOption();

    @Override
    public int run(Console console) {
        jobs.count();
        try (PerfData data = recording.input(console).open()) {
            for (Event event : data.wholeHeader().events().list()) {
                console.print(Printable.of(event.name()) + details(event.attr()) + "\n");
            }
            console.report(data.findings().list());
        }
        return 0;
    }

    private String details(EventAttr attr) {
        if (verbose) {
            return ": " + AttrText.of(attr, ": ");
        }
        return !frequency
                ? ""
                : (attr.is(AttrField.FREQ) ? ": sample_freq=" : ": sample_period=")
                        + Long.toUnsignedString(attr.get(AttrField.SAMPLE_PERIOD));
    }
}
