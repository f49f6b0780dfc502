package dev.pugmark.sql.duckdb;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.bytes.FilesInUse;
import dev.pugmark.base.bytes.PrivateFiles;
import dev.pugmark.sql.Table;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A folder with one Parquet file for each table. */
public final class ParquetFolder {
    private ParquetFolder() {}

    public static boolean isOne(Path folder) {
        return Files.isRegularFile(fileOf(folder, Table.RECORDINGS));
    }

    /** The files appear only once all of them are complete. Other files in the folder stay. */
    public static void write(Database database, Path folder) {
        boolean existed = Files.exists(folder);
        try {
            check(folder);
            database.expectAllTables();
            Files.createDirectories(folder);
            Path partial = Files.createTempDirectory(folder.toAbsolutePath(), ".partial");
            Thread onSignal = new Thread(() -> remove(partial));
            Runtime.getRuntime().addShutdownHook(onSignal);
            try {
                for (Table table : Table.values()) {
                    database.execute(
                            "COPY " + table.sqlName() + " TO ? (FORMAT parquet, COMPRESSION zstd)",
                            fileOf(partial, table).toString());
                }
                check(folder);
                for (Table table : Table.values()) {
                    Path file = fileOf(partial, table);
                    if (!PrivateFiles.takeModeOf(fileOf(folder, table), file) && !FilesInUse.arePublic()) {
                        PrivateFiles.makePrivate(file);
                    }
                }
                for (Table table : Table.values()) {
                    Files.move(fileOf(partial, table), fileOf(folder, table), StandardCopyOption.ATOMIC_MOVE);
                }
            } finally {
                remove(partial);
                Runtime.getRuntime().removeShutdownHook(onSignal);
            }
        } catch (PugmarkException e) {
            // DuckDB names the partial file, inside JSON.
            Matcher failedWrite = Pattern.compile("Could not write file .*?\\.parquet\\\\?\": ([^\"]+)")
                    .matcher(e.getMessage());
            throw failedWrite.find()
                    ? new PugmarkException("cannot write " + folder + ": " + failedWrite.group(1), e)
                    : e;
        } catch (IOException e) {
            throw Failures.of("cannot write " + folder, e);
        } finally {
            if (!existed) {
                // This succeeds only if the export failed, and left it empty.
                var _ = folder.toFile().delete();
            }
        }
    }

    public static List<Path> files(Path folder) {
        return Stream.of(Table.values()).map(table -> fileOf(folder, table)).toList();
    }

    /** The first folders had no waits and no branches. */
    static boolean isOlderThan(Path folder, Table table) {
        return (table == Table.WAITS || table == Table.BRANCHES) && !Files.exists(fileOf(folder, table));
    }

    /** DuckDB takes every path as a glob. */
    static String pattern(Path folder, Table table) {
        return fileOf(folder.toAbsolutePath(), table).toString().replaceAll("[*?\\[]", "[$0]");
    }

    private static Path fileOf(Path folder, Table table) {
        return folder.resolve(table.sqlName() + ".parquet");
    }

    private static void check(Path folder) {
        if (Files.exists(folder) && !Files.isDirectory(folder)) {
            throw new PugmarkException(
                    "cannot write " + folder + ": it is a file, and Parquet needs a folder, for one file a table");
        }
        for (Table table : Table.values()) {
            FilesInUse.checkReplaceable(fileOf(folder, table));
            if (Files.isDirectory(fileOf(folder, table))) {
                throw new PugmarkException("cannot write " + fileOf(folder, table) + ": it is a folder");
            }
        }
    }

    private static void remove(Path partial) {
        for (File file : Objects.requireNonNullElse(partial.toFile().listFiles(), new File[0])) {
            var _ = file.delete();
        }
        var _ = partial.toFile().delete();
    }
}
