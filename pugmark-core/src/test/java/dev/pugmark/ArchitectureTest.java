package dev.pugmark;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Holds the packages to the order in docs/architecture.md. */
class ArchitectureTest {
    /** From the bottom up. A package may use only those before it. */
    private static final List<String> ORDER = List.of(
            "",
            "model",
            "bytes",
            "archive",
            "records",
            "elf",
            "arch",
            "isa",
            "demangle",
            "dwarf",
            "cfi",
            "sframe",
            "perfdata",
            "symbols",
            "jit",
            "image",
            "machine",
            "unwind",
            "flow",
            "pt",
            "etm",
            "coresight",
            "spe",
            "patch",
            "kernel",
            "pipeline",
            "profile",
            "script",
            "report",
            "api");

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("testkit"))
            .importPackages("dev.pugmark");

    @Test
    void packagesImportOnlyDownward() {
        assertThat(CLASSES).isNotEmpty().allSatisfy(type -> {
            assertThat(ORDER).contains(layerOf(type));
            assertThat(type.getDirectDependenciesFromSelf())
                    .filteredOn(use -> use.getTargetClass().getPackageName().startsWith("dev.pugmark"))
                    .allMatch(use -> ORDER.indexOf(layerOf(use.getTargetClass())) <= ORDER.indexOf(layerOf(type)));
        });
    }

    @Test
    void onlyThePipelineStartsThreads() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..pipeline..")
                .should()
                .callMethod(Thread.class, "ofPlatform")
                .orShould()
                .callMethod(Thread.class, "start")
                .orShould()
                .dependOnClassesThat()
                .areAssignableTo(java.util.concurrent.Executor.class)
                .check(CLASSES);
    }

    private static String layerOf(JavaClass type) {
        return type.getPackageName().replaceFirst("dev\\.pugmark\\.?(\\w*).*", "$1");
    }
}
