package dev.pugmark.trace.coresight;

import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.machine.image.Images;
import dev.pugmark.trace.etm.ArmContext;
import dev.pugmark.trace.flow.Code;
import dev.pugmark.trace.flow.CodeSpace;
import dev.pugmark.trace.flow.CodeStore;
import dev.pugmark.trace.flow.GivenImage;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;

/** The code in a snapshot's dumps, as each core sees it in each state. Safe for use by many threads. */
final class SnapshotMemory {
    private record Loaded(Snapshot.Dump dump, Code code) {}

    private final List<Loaded> loaded = new ArrayList<>();
    private final Map<List<Code>, CodeSpace> spaces = new HashMap<>();
    private final Map<String, CodeSpace> byState = new HashMap<>();
    private final CodeSpace given;
    private final Images images;
    private final Findings findings;

    /** The {@code given} code fills what the dumps lack. */
    SnapshotMemory(List<Snapshot.Dump> dumps, Images images, Findings findings, CodeSpace given) {
        this.given = given;
        this.images = images;
        this.findings = findings;
        // The cores mostly name the same files, and can then share what is read from them.
        Map<String, List<Code>> known = new HashMap<>();
        for (Snapshot.Dump dump : dumps) {
            String key = dump.file() + " " + dump.address() + " " + dump.offset() + " " + dump.length();
            for (Code code : known.computeIfAbsent(key, _ -> load(dump))) {
                loaded.add(new Loaded(dump, code));
            }
        }
    }

    private List<Code> load(Snapshot.Dump dump) {
        if (!Files.isRegularFile(dump.file())) {
            findings.add(FindingKind.CODE_ABSENT.about(
                    dump.file().toString(),
                    "the snapshot names the memory dump " + dump.file() + ", which is not there"));
            return List.of();
        }
        if (dump.length() == 0 || !MappedFile.open(dump.file()).contains(dump.offset(), 1)) {
            return List.of();
        }
        return new GivenImage(
                        dump.file(),
                        dump.offset(),
                        dump.length() < 0 ? Long.MAX_VALUE : dump.length(),
                        OptionalLong.of(dump.address()))
                .load(images);
    }

    synchronized CodeSpace seenBy(int core, ArmContext context) {
        return byState.computeIfAbsent(core + " " + context.level() + context.security(), _ -> gather(core, context));
    }

    /** A core's own dumps go before those of the others, and an earlier one before a later. */
    private CodeSpace gather(int core, ArmContext context) {
        Set<Code> visible = new LinkedHashSet<>();
        for (boolean isOwn : new boolean[] {true, false}) {
            for (Loaded each : loaded) {
                if ((each.dump.core() == core) == isOwn && isVisible(each.dump.space(), context)) {
                    visible.add(each.code);
                }
            }
        }
        return spaces.computeIfAbsent(List.copyOf(visible), codes -> {
            CodeStore store = new CodeStore(images, findings, codes.reversed());
            return address -> {
                Code code = store.at(null, address);
                return code.whyMissing().isEmpty() ? code : given.at(address);
            };
        });
    }

    private static boolean isVisible(String space, ArmContext context) {
        ArmContext.Security security = context.security();
        boolean isSecure = security == ArmContext.Security.S;
        boolean isNonSecure = security == ArmContext.Security.NS;
        boolean isRealm = security == ArmContext.Security.REALM;
        int level = Math.max(1, context.level());
        return switch (space.toUpperCase(Locale.ROOT)) {
            case "S", "SP" -> isSecure || level == 3;
            case "N", "NP" -> isNonSecure;
            case "R" -> isRealm;
            case "EL1S" -> isSecure && level == 1;
            case "EL1N" -> isNonSecure && level == 1;
            case "EL1R" -> isRealm && level == 1;
            case "EL2", "H" -> level == 2;
            case "EL2N" -> isNonSecure && level == 2;
            case "EL2S" -> isSecure && level == 2;
            case "EL2R" -> isRealm && level == 2;
            case "EL3", "ROOT" -> level == 3;
            default -> true;
        };
    }
}
