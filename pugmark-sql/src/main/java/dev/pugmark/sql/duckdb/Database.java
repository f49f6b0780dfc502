package dev.pugmark.sql.duckdb;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.TemporaryFiles;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.sql.Source;
import dev.pugmark.sql.Table;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.*;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import org.duckdb.DuckDBDriver;

/**
 * A DuckDB in memory, in which each {@link Table} is a view. Rows are computed as a query pulls them, and reach it as
 * values: nothing from a recording, nor a file's name, is ever part of a statement.
 */
public final class Database implements AutoCloseable {
    /** Local files stay open to a query. Extensions, which are the only way to the network, have no folder to go to. */
    private static final String SEAL = """
            SET custom_extension_repository = '/dev/null';
            SET extension_directories = ['/dev/null'];
            SET allow_persistent_secrets = false;
            SET allowed_directories = ['/'];
            SET enable_external_access = false;
            SET allowed_configs = ['memory_limit', 'max_memory', 'threads', 'preserve_insertion_order', 'TimeZone'];
            SET lock_configuration = true
            """;

    private final Scans scans;
    private final Path spillFolder;
    private final Connection connection;

    /** The tables hold the rows of the recordings, then those of the folders that {@link ParquetFolder} wrote. */
    public Database(List<Source> recordings, List<Path> exports, int jobs) {
        scans = new Scans(recordings, jobs);
        spillFolder = makeSpillFolder();
        Properties settings = new Properties();
        settings.setProperty("autoinstall_known_extensions", "false");
        settings.setProperty("autoload_known_extensions", "false");
        settings.setProperty("temp_directory", spillFolder.toString());
        settings.setProperty("threads", Integer.toString(jobs));
        try {
            connection = new DuckDBDriver().connect("jdbc:duckdb:", settings);
            StringBuilder setUp = new StringBuilder();
            for (Table table : Table.values()) {
                String rows = new TableFunction(table, scans).register(connection);
                for (int i = 0; i < exports.size(); i++) {
                    if (ParquetFolder.isOlderThan(exports.get(i), table)) {
                        continue;
                    }
                    String variable = "pugmark_" + table.sqlName() + "_" + i;
                    execute("SET VARIABLE " + variable + " = ?", ParquetFolder.pattern(exports.get(i), table));
                    rows += " UNION ALL BY NAME FROM read_parquet(getvariable('" + variable
                            + "'), hive_partitioning = false)";
                }
                setUp.append("CREATE VIEW " + table.sqlName() + " AS " + rows + ";");
            }
            try (Statement statement = connection.createStatement()) {
                statement.execute(setUp + SEAL);
            }
        } catch (SQLException e) {
            removeSpillFolder();
            throw QueryErrors.explain(e, "");
        } catch (LinkageError e) {
            removeSpillFolder();
            throw new PugmarkException(
                    "DuckDB cannot run on this machine: " + Objects.requireNonNullElse(e.getCause(), e), e);
        }
        if (!exports.isEmpty()) {
            try {
                refuseRepeatedRecordings();
            } catch (RuntimeException e) {
                close();
                throw e;
            }
        }
    }

    /**
     * Runs one or more statements, and prints the result of the last if it has one. The result is complete before any
     * of it is printed: when it streams, the driver loses the text of an error.
     */
    public void query(String sql, ResultFormat format, OutputStream out) {
        try (Statement statement = connection.createStatement()) {
            if (statement.execute(HexLiterals.replace(sql))) {
                try (ResultSet result = statement.getResultSet()) {
                    format.print(new Result(result), out);
                }
            }
        } catch (SQLException e) {
            scans.rethrowFailure();
            throw QueryErrors.explain(e, sql);
        }
    }

    /** What is missing from the tables that were read, and why. Not yet made printable. */
    public List<Finding> findings() {
        return scans.findings();
    }

    @Override
    public void close() {
        scans.close();
        try {
            connection.close();
        } catch (SQLException e) {
            throw QueryErrors.explain(e, "");
        } finally {
            removeSpillFolder();
        }
    }

    /** Makes a reading of all tables, in their order, cheaper. */
    void expectAllTables() {
        scans.expectAllTables();
    }

    /** Rows that came twice under one id would be counted twice, and four times in a join. */
    private void refuseRepeatedRecordings() {
        try (Statement statement = connection.createStatement();
                ResultSet most = statement.executeQuery("SELECT min(path), count(*) AS copies, count(*) OVER ()"
                        + " FROM recordings GROUP BY recording_id ORDER BY copies DESC, 1 LIMIT 1")) {
            if (most.next()) {
                if (most.getLong(2) > 1) {
                    throw new PugmarkException("the recording " + most.getString(1) + " is in " + most.getLong(2)
                            + " of the inputs, and its rows would be counted as often; name only one of them");
                }
                scans.noteRecordingsInAll(most.getLong(3));
            }
        } catch (SQLException e) {
            scans.rethrowFailure();
            throw QueryErrors.explain(e, "");
        }
    }

    /** Runs a statement of our own, with one parameter. */
    void execute(String sql, String parameter) {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            statement.setString(1, parameter);
            statement.execute();
        } catch (SQLException e) {
            scans.rethrowFailure();
            throw QueryErrors.explain(e, "");
        }
    }

    /** Left to itself, DuckDB would spill to the current folder, readable by all. */
    private static Path makeSpillFolder() {
        try {
            Path folder = Files.createTempDirectory(TemporaryFiles.folder(), "pugmark-sql");
            folder.toFile().deleteOnExit();
            return folder;
        } catch (IOException e) {
            throw TemporaryFiles.failure("the query", e);
        }
    }

    private void removeSpillFolder() {
        // DuckDB has removed its files.
        var _ = spillFolder.toFile().delete();
    }
}
