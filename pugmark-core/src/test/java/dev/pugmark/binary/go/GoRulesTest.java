package dev.pugmark.binary.go;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.cfi.CallFrameTable;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The rules from Go's own table for arm64, against the {@code .debug_frame} that its linker writes. */
class GoRulesTest {
    @TempDir
    Path folder;

    @Test
    void agreeWithTheDebugFrameExceptWhereStacksChange() throws IOException {
        Files.writeString(folder.resolve("main.go"), "package main\nfunc main() {}\n");
        String build =
                "GOCACHE=$PWD/cache GO111MODULE=off GOARCH=arm64 " + Prerequisites.tool("go") + " build -o app main.go";
        Run.in(folder, "sh", "-c", build).succeeded();
        ElfFile elf = ElfFile.open(folder.resolve("app"));
        Architecture arch = requireNonNull(Architectures.forUnwinding(elf));
        GoRules rules = requireNonNull(GoRules.of(elf, arch));

        List<Long> compared = new ArrayList<>();
        requireNonNull(CallFrameTable.debugFrame(elf, arch)).forEachRow((start, _, table) -> {
            Rule own = rules.ruleAt(start);
            if (own != null && !own.switchesStacks() && !own.isOutermost() && !table.isOutermost()) {
                compared.add(start);
                assertThat(List.of(own.cfa(), own.returnAddress()))
                        .as("%x", start)
                        .isEqualTo(List.of(table.cfa(), table.returnAddress()));
            }
        });
        assertThat(compared).hasSizeGreaterThan(3000);
        GoFunction systemstack = requireNonNull(rules.table().functionNamed("runtime.systemstack"));
        assertThat(requireNonNull(rules.ruleAt(systemstack.start() + 16)).switchesStacks())
                .isTrue();
    }
}
