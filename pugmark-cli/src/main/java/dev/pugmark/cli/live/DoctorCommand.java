package dev.pugmark.cli.live;

import dev.pugmark.cli.Action;
import dev.pugmark.cli.Console;
import dev.pugmark.linux.doctor.Doctor;
import dev.pugmark.linux.doctor.Finding;
import dev.pugmark.linux.event.Sysfs;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.model.Json;
import dev.pugmark.model.Printable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code pugmark doctor}. */
@Command(description = "Tries what counting and recording need, and says how to mend what does not work.")
public final class DoctorCommand implements Action {
    @Option(names = "--json", description = "Print one JSON object, with a member for each probe.")
    boolean json;

    @Override
    public int run(Console console) {
        List<Finding> findings = Doctor.examine(Kernel.real(), Sysfs.live());
        console.print(json ? json(findings) : table(findings));
        return 0;
    }

    private static String table(List<Finding> findings) {
        StringBuilder text = new StringBuilder();
        for (Finding finding : findings) {
            String verdict = finding.verdict() == Finding.Verdict.INFO ? "" : verdict(finding);
            text.append("%-28s %-3s  %s\n".formatted(finding.title(), verdict, Printable.of(finding.detail())));
        }
        return text.toString();
    }

    private static String json(List<Finding> findings) {
        Map<String, Object> members = new LinkedHashMap<>();
        for (Finding finding : findings) {
            members.put(
                    finding.id(),
                    Json.object("title", finding.title(), "verdict", verdict(finding), "detail", finding.detail()));
        }
        return Json.of(members) + "\n";
    }

    private static String verdict(Finding finding) {
        return finding.verdict().name().toLowerCase(Locale.ROOT);
    }
}
