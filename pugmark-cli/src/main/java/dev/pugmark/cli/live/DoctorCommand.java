package dev.pugmark.cli.live;

import dev.pugmark.base.bytes.TemporaryFiles;
import dev.pugmark.base.text.Json;
import dev.pugmark.base.text.Printable;
import dev.pugmark.cli.Action;
import dev.pugmark.cli.Console;
import dev.pugmark.cli.JsonFlag;
import dev.pugmark.linux.doctor.Doctor;
import dev.pugmark.linux.doctor.Observation;
import dev.pugmark.linux.doctor.Outcome;
import dev.pugmark.linux.doctor.SelfTest;
import dev.pugmark.linux.event.Sysfs;
import dev.pugmark.linux.sys.Kernel;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code pugmark doctor}. */
@Command(description = "Tries what counting and recording need, and says how to mend what does not work.")
public final class DoctorCommand implements Action {
    @Mixin
    private final JsonFlag json = new JsonFlag();

    @Option(
            names = "--self-test",
            description = "Measure small workloads with known answers, and print pass, fail or absent for each.")
    boolean selfTest;

    @Override
    public int run(Console console) {
        if (selfTest) {
            return selfTest(console);
        }
        List<Observation> findings = Doctor.examine(Kernel.real(), Sysfs.live());
        console.print(json.isGiven ? json(findings) : table(findings));
        return 0;
    }

    /** Each line is printed when it is known, in case the next check takes the process down. */
    private int selfTest(Console console) {
        SelfTest test = new SelfTest(Kernel.real(), Sysfs.live(), TemporaryFiles.folder());
        Map<String, String> machine = test.machine();
        if (!json.isGiven) {
            machine.forEach((name, fact) -> console.print("%-10s %s\n".formatted(name, Printable.of(fact))));
            console.print("\n");
        }
        Map<String, Object> checks = new LinkedHashMap<>();
        boolean failed = false;
        for (SelfTest.Check check : SelfTest.Check.values()) {
            Outcome outcome = test.run(check);
            String verdict = outcome.verdict().name().toLowerCase(Locale.ROOT);
            failed |= outcome.verdict() == Outcome.Verdict.FAIL;
            checks.put(
                    check.name().toLowerCase(Locale.ROOT),
                    Json.object("title", check.title(), "verdict", verdict, "detail", outcome.detail()));
            if (!json.isGiven) {
                console.print("%-28s %-6s  %s\n".formatted(check.title(), verdict, Printable.of(outcome.detail())));
            }
        }
        if (json.isGiven) {
            console.print(Json.of(Json.object("machine", machine, "checks", checks)) + "\n");
        }
        return failed ? 1 : 0;
    }

    private static String table(List<Observation> findings) {
        StringBuilder text = new StringBuilder();
        for (Observation finding : findings) {
            String verdict = finding.verdict() == Observation.Verdict.INFO ? "" : verdict(finding);
            text.append("%-28s %-3s  %s\n".formatted(finding.title(), verdict, Printable.of(finding.detail())));
        }
        return text.toString();
    }

    private static String json(List<Observation> findings) {
        Map<String, Object> members = new LinkedHashMap<>();
        for (Observation finding : findings) {
            members.put(
                    finding.id(),
                    Json.object("title", finding.title(), "verdict", verdict(finding), "detail", finding.detail()));
        }
        return Json.of(members) + "\n";
    }

    private static String verdict(Observation finding) {
        return finding.verdict().name().toLowerCase(Locale.ROOT);
    }
}
