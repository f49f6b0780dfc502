package dev.pugmark.trace.kernel;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.TextFiles;
import dev.pugmark.trace.patch.Decision;
import dev.pugmark.trace.patch.Decisions;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Applies {@code --assume}: settings of the form NAME=VALUE, or files whose lines start with one. */
final class Assumptions {
    private Assumptions() {}

    static void apply(List<String> given, Beliefs beliefs) {
        for (String item : given) {
            boolean isFile = !item.contains("=") || Files.isRegularFile(Path.of(item));
            if (isFile && !Files.exists(Path.of(item))) {
                throw new PugmarkException("--assume " + item
                        + ": it is neither NAME=VALUE nor a file. pugmark kernel patches lists the names");
            }
            for (String line : isFile ? TextFiles.read(Path.of(item)).lines().toList() : List.of(item.split(",", -1))) {
                String setting = line.strip().split("\\s+", -1)[0];
                if (!setting.isEmpty() && !setting.startsWith("#")) {
                    apply(setting, beliefs);
                }
            }
        }
    }

    private static void apply(String setting, Beliefs beliefs) {
        int equals = setting.indexOf('=');
        Belief belief = equals < 0 ? null : find(setting.substring(0, equals), beliefs);
        if (belief == null) {
            throw new PugmarkException(
                    "--assume " + setting
                            + ": this kernel has no such decision. The form is NAME=VALUE, and pugmark kernel patches --all lists the names");
        }
        Decision decision = belief.decision;
        String value = setting.substring(equals + 1);
        long target = value.matches("0x\\p{XDigit}{16}")
                ? Long.parseUnsignedLong(value.substring(2), 16)
                : beliefs.sites.file.addressOf(value);
        boolean isPointer = decision.kind == Decision.Kind.STATIC_CALL || decision.kind == Decision.Kind.PARAVIRT_OP;
        int number = decision.numberOf(value) < 0 && isPointer && (target != 0 || value.equals(Decisions.NONE))
                ? decision.add(value, target)
                : decision.numberOf(value);
        if (number < 0) {
            throw new PugmarkException("--assume " + setting + ": " + decision.name + " can be "
                    + (isPointer
                            ? "none, or the name of a function"
                            : String.join(
                                    " or ",
                                    IntStream.range(0, decision.size())
                                            .mapToObj(decision::value)
                                            .toList())));
        }
        belief.give(number, "--assume");
    }

    private static @Nullable Belief find(String name, Beliefs beliefs) {
        Belief named = beliefs.named(name);
        for (Belief belief : named == null ? beliefs.all : List.<Belief>of()) {
            String flag = FeatureNames.of(beliefs.sites, belief.decision);
            if (!flag.isEmpty() && name.equals("feature:" + flag)) {
                return belief;
            }
        }
        return named;
    }
}
