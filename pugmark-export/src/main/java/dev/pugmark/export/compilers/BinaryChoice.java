package dev.pugmark.export.compilers;

import static dev.pugmark.base.bytes.Failures.refuseIf;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.branches.CountedCode;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Fingerprint;
import dev.pugmark.machine.image.Binary;
import dev.pugmark.machine.image.Image;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the binary that {@code --dso} means among those that ran. */
public final class BinaryChoice {
    private static final int NAMES_SHOWN = 5;

    private BinaryChoice() {}

    /** The file that a choice names: one with a slash, if it exists. */
    public static @Nullable Path fileNamedBy(String choice) {
        return choice.contains("/") && new File(choice).isFile() ? Path.of(choice) : null;
    }

    static CountedCode busiestProgram(List<CountedCode> all, List<Finding> findings) {
        CountedCode chosen = all.stream()
                .filter(code -> code.image().kind() == Image.Kind.USER
                        && !code.image().shortName().matches("\\[.*|.*\\.so([.\\d]*)|linker(64)?"))
                .findFirst()
                .orElse(all.getFirst());
        if (all.size() > 1) {
            findings.add(FindingKind.LEFT_OUT
                    .about("--dso", "the profile is for " + chosen.image().path())
                    .remedy("; --dso chooses among " + names(all)));
        }
        return chosen;
    }

    static CountedCode named(List<CountedCode> all, String choice) {
        Path file = fileNamedBy(choice);
        List<CountedCode> found = file == null ? withName(all, choice) : builtAs(all, file, choice);
        refuseIf(
                found.isEmpty(),
                (file == null && choice.contains("/")
                                ? choice + " is no file, and nothing was recorded under that path"
                                : "the profile would be empty: nothing was recorded in " + choice)
                        + ". Choose among " + names(all));
        refuseIf(
                found.size() > 1,
                "--dso " + choice + " names " + found.size()
                        + " different binaries; give the file or the build id of one: "
                        + found.stream()
                                .map(code -> code.image().path() + " ("
                                        + Objects.toString(code.image().buildId(), "no build id") + ")")
                                .collect(Collectors.joining(", ")));
        return found.getFirst();
    }

    private static List<CountedCode> withName(List<CountedCode> all, String name) {
        return those(
                all,
                image -> image.shortName().equals(name)
                        || image.path().equals(name)
                        || String.valueOf(image.buildId()).equals(name));
    }

    /** A binary without a build id has to be opened to be told, so those of another name are tried last. */
    private static List<CountedCode> builtAs(List<CountedCode> all, Path file, String choice) {
        ElfFile given = ElfFile.open(file);
        List<CountedCode> namesakes = withName(all, String.valueOf(file.getFileName()));
        List<CountedCode> found = those(all, image -> image.buildId() != null && isBuild(image, given));
        if (found.isEmpty()) {
            found = those(namesakes.isEmpty() ? all : namesakes, image -> isBuild(image, given));
        }
        Image other =
                found.isEmpty() && !namesakes.isEmpty() ? namesakes.getFirst().image() : null;
        if (other == null) {
            return found;
        } else if (other.buildId() == null && other.names().code() == null) {
            // The search for the binary has judged the file, and knows why it is not used.
            return namesakes;
        }
        BuildId recorded = idOf(other);
        throw new PugmarkException(choice + " is not the binary that was recorded: "
                + (recorded == null
                        ? "its code differs"
                        : "it has " + (given.buildId() == null ? "no build id" : "the build id " + given.buildId())
                                + ", and the recorded one " + recorded)
                + ". Give that build, or --dso " + other.shortName() + " to look for a copy that was kept");
    }

    private static boolean isBuild(Image image, ElfFile given) {
        BuildId recorded = idOf(image);
        if (recorded != null) {
            BuildId id = given.buildId();
            return id != null && recorded.matches(id);
        }
        Binary used = image.names().code();
        return used != null && Fingerprint.codeOf(used.elf()) == Fingerprint.codeOf(given);
    }

    /** The recorded one, else that of the file which was found for it. */
    private static @Nullable BuildId idOf(Image image) {
        Binary used = image.buildId() == null ? image.names().code() : null;
        return used == null ? image.buildId() : used.elf().buildId();
    }

    private static List<CountedCode> those(List<CountedCode> all, Predicate<Image> isMeant) {
        return all.stream().filter(code -> isMeant.test(code.image())).toList();
    }

    private static String names(List<CountedCode> all) {
        return all.stream()
                        .limit(NAMES_SHOWN)
                        .map(code -> code.image().shortName())
                        .collect(Collectors.joining(", "))
                + (all.size() > NAMES_SHOWN ? " and " + (all.size() - NAMES_SHOWN) + " more" : "");
    }
}
