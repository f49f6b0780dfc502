package dev.pugmark.cli.release;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.pugmark.cli.Commands;
import dev.pugmark.cli.Main;
import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Run;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands that read recordings must need nothing of Linux. No test runs elsewhere, so this looks at their code. */
class OtherSystemsTest {
    private static final String LINUX_ONLY =
            "dev\\.pugmark\\.(linux|counters|cli\\.live)\\..*|java\\.lang\\.foreign\\.(Linker|SymbolLookup)";

    /** Each of these was read, and does without where the file system is not POSIX's. */
    private static final Set<String> ASK_FOR_POSIX_FIRST = Set.of("PrivateFiles", "ResultFile");

    private static final Map<String, JavaClass> CLASSES = new HashMap<>();

    static {
        new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .importPackages("dev.pugmark")
                .forEach(type -> CLASSES.put(type.getName(), type));
    }

    @Test
    void offlineCommandsReachNothingOfLinux() {
        for (Commands.Entry command : Commands.ALL) {
            Set<String> uses = linuxUsesFrom(command.factory().get().getClass());
            assertThat(uses.isEmpty()).as("%s: %s", command.name(), uses).isNotEqualTo(command.needsLinux());
        }
        assertThat(linuxUsesFrom(Main.class)).isEmpty();
    }

    @Test
    void aLiveCommandSaysThatItNeedsLinux(@TempDir Path folder) {
        List<String> command = Pugmark.command("profile", "true");
        command.add(1, "-Dos.name=FreeBSD");
        Run run = Run.in(folder, command.toArray());
        assertThat(run.status()).isEqualTo(1);
        assertThat(run.err())
                .hasLineCount(1)
                .contains("profile measures through the Linux kernel, and this is FreeBSD");
        assertThat(folder).isEmptyDirectory();
    }

    /** Follows every reference, short of the table of commands, which builds only the one that runs. */
    private static Set<String> linuxUsesFrom(Class<?> start) {
        Set<String> uses = new TreeSet<>();
        Set<String> seen = new TreeSet<>(Set.of(start.getName(), Commands.class.getName()));
        Deque<JavaClass> waiting = new ArrayDeque<>(List.of(CLASSES.get(start.getName())));
        while (!waiting.isEmpty()) {
            JavaClass type = waiting.pop();
            type.getDirectDependenciesFromSelf().forEach(use -> {
                String target = use.getTargetClass().getBaseComponentType().getName();
                if (target.matches(LINUX_ONLY)
                        || (target.contains(".Posix") && !ASK_FOR_POSIX_FIRST.contains(type.getSimpleName()))) {
                    uses.add(type.getName() + " uses " + target);
                } else if (CLASSES.containsKey(target) && seen.add(target)) {
                    waiting.add(CLASSES.get(target));
                }
            });
        }
        return uses;
    }
}
