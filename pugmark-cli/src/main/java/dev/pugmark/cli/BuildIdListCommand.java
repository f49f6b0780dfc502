package dev.pugmark.cli;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.export.text.report.Overview;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.perfdata.Input;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(description = "Lists the build ids in a recording, or prints that of an ELF file.")
final class BuildIdListCommand implements Action {
    @Mixin
    private final InputOption recording = new InputOption();

    @Mixin
    private final JobsOption jobs = new JobsOption();

    @Override
    public int run(Console console) {
        Input input = recording.input(console);
        MappedFile file = input.singleFile();
        if (file != null && ElfFile.isElf(file)) {
            BuildId id = new ElfFile(file).buildId();
            if (id == null) {
                throw new PugmarkException(input.name() + " has no build id; link it with -Wl,--build-id");
            }
            console.print(id + "\n");
            return 0;
        }
        try (OpenRecording data =
                new OpenRecording(input, AnalysisOptions.defaults().withJobs(jobs.count()))) {
            console.print(Progress.during(console, data, true, () -> Overview.of(data))
                    .buildIdList());
            console.report(data.findings().list());
        }
        return 0;
    }
}
