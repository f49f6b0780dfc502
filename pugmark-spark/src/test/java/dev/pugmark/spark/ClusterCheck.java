package dev.pugmark.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.sql.duckdb.Database;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.MethodModel;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.hadoop.fs.FileUtil;
import org.apache.spark.sql.SparkSession;

/**
 * Starts a standalone master and two workers on loopback, runs queries on copies of recordings, compares the rows with
 * DuckDB's, and prints the cost. scripts/check/spark-cluster runs it.
 */
public final class ClusterCheck {
    private static final String LOOPBACK = "127.0.0.1";
    private static final Map<String, String> QUERIES = new LinkedHashMap<>();

    static {
        QUERIES.put("Headers", "select host, kernel, count(*) as n from recordings group by host, kernel");
        QUERIES.put("By event", "select event, count(*) as n, sum(period) as total from samples group by event");
        QUERIES.put(
                "By build id and symbol",
                "select build_id, symbol, sum(period) as total, max(ip) as ip from samples group by build_id, symbol");
        QUERIES.put("By stack", "select stack_id, count(*) as n from samples group by stack_id");
    }

    private final Path root = Prerequisites.root();
    private final Path home;
    private final List<Process> daemons = new CopyOnWriteArrayList<>();

    private ClusterCheck(Path home) {
        this.home = home;
    }

    /** The arguments are a file with Spark's class path, the number of copies of each recording, and the recordings. */
    public static void main(String[] args) throws Exception {
        ClusterCheck check = new ClusterCheck(Files.createTempDirectory("pugmark-cluster"));
        Runtime.getRuntime().addShutdownHook(new Thread(check::stop));
        check.layOutSpark(Files.readString(Path.of(args[0])).strip().split(":", -1));
        check.run(check.copies(Integer.parseInt(args[1]), List.of(args).subList(2, args.length)));
        System.exit(0);
    }

    /** Executors get Spark's jars alone, so our code reaches them as it would a user's: in the one jar. */
    private void layOutSpark(String[] jars) throws IOException {
        Path folder = Files.createDirectories(home.resolve("jars"));
        for (String jar : jars) {
            Files.createSymbolicLink(folder.resolve(Path.of(jar).getFileName()), Path.of(jar));
        }
        Files.createFile(home.resolve("RELEASE"));
        // No setting turns the web UI of a master or worker off, so they get a class whose bind() does nothing.
        String name = "org/apache/spark/ui/WebUI.class";
        try (InputStream in = ClassLoader.getSystemResourceAsStream(name)) {
            ClassTransform unbound = (builder, element) -> {
                if (element instanceof MethodModel method && method.methodName().equalsString("bind")) {
                    builder.withMethodBody(
                            method.methodName(), method.methodType(), ClassFile.ACC_PUBLIC, CodeBuilder::return_);
                } else {
                    builder.with(element);
                }
            };
            Path target = home.resolve("no-ui").resolve(name);
            Files.createDirectories(target.getParent());
            Files.write(target, ClassFile.of().transformClass(ClassFile.of().parse(in.readAllBytes()), unbound));
        }
    }

    private List<Path> copies(int count, List<String> recordings) throws IOException {
        Path fleet = Files.createDirectories(home.resolve("fleet"));
        List<Path> files = new ArrayList<>();
        for (int copy = 0; copy < count; copy++) {
            for (String recording : recordings) {
                files.add(Files.copy(
                        Path.of(recording), fleet.resolve(files.size() + ".data"), StandardCopyOption.COPY_ATTRIBUTES));
            }
        }
        return files;
    }

    private void run(List<Path> files) throws IOException, InterruptedException {
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        String master = "spark://" + LOOPBACK + ":" + port;
        start("master.Master", "--port", Integer.toString(port));
        for (String worker : List.of("a", "b")) {
            start("worker.Worker", "--cores", "1", "--memory", "1g", "--work-dir", home + "/" + worker, master);
        }
        SparkSession spark = Engines.builder(master)
                .config("spark.jars", root + "/pugmark-spark/target/pugmark-spark-all.jar")
                .config("spark.cores.max", 2)
                .config("spark.scheduler.minRegisteredResourcesRatio", 1)
                .config("spark.scheduler.maxRegisteredResourcesWaitingTime", "120s")
                .getOrCreate();
        assertThat(executors()).hasSize(2);
        Path symbols = root.resolve("examples");
        Engines.createViews(spark, files, symbols);
        System.out.printf(
                "%d recordings, %d samples; executors %s%n%n",
                files.size(), spark.table("samples").count(), executors());
        System.out.println("| Query | Wall time | Executors' CPU time for each recording |\n|---|---|---|");
        for (Map.Entry<String, String> query : QUERIES.entrySet()) {
            Duration before = executorTime();
            long start = System.nanoTime();
            List<String> rows = Engines.rows(spark.sql(query.getValue()));
            double seconds = (System.nanoTime() - start) / 1e9;
            double each = executorTime().minus(before).toNanos() / 1e6 / files.size();
            try (Database duckDb = Engines.duckDb(files, symbols)) {
                assertThat(new TreeSet<>(rows))
                        .isNotEmpty()
                        .hasSameSizeAs(rows)
                        .isEqualTo(new TreeSet<>(Engines.rows(duckDb, query.getValue())));
            }
            System.out.printf(Locale.ROOT, "| %s | %.1f s | %.0f ms |%n", query.getKey(), seconds, each);
        }

        Path bad = Files.writeString(home.resolve("fleet/bad.data"), "this is no recording, whatever its name says");
        assertThat(spark.read()
                        .format("perf")
                        .option("table", "recordings")
                        .option("ignoreCorruptFiles", true)
                        .load(home + "/fleet/*.data")
                        .count())
                .isEqualTo(files.size());
        assertThat(PerfSource.skippedFiles(spark)).containsOnlyKeys(bad.toString());
        System.out.println("\nThe rows are DuckDB's, and a bad file was skipped and counted.");
        spark.stop();
    }

    private void start(String daemon, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                System.getProperty("java.home") + "/bin/java",
                "@" + root + "/pugmark-spark/src/test/spark.options",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Dspark.master.rest.enabled=false",
                "-cp",
                home + "/no-ui:" + home + "/jars/*",
                "org.apache.spark.deploy." + daemon,
                "--host",
                LOOPBACK));
        command.addAll(List.of(arguments));
        ProcessBuilder builder = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(root.resolve("pugmark-spark/target/daemon-" + daemons.size() + ".log")
                        .toFile());
        builder.environment()
                .putAll(Map.of(
                        "SPARK_HOME", home.toString(),
                        "SPARK_SCALA_VERSION", "2.13",
                        "SPARK_LOCAL_DIRS", home.toString(),
                        "JAVA_HOME", System.getProperty("java.home")));
        daemons.add(Run.start(builder));
    }

    private List<ProcessHandle> executors() {
        return daemons.stream().flatMap(Process::children).toList();
    }

    private Duration executorTime() {
        return executors().stream()
                .map(executor -> executor.info().totalCpuDuration().orElseThrow())
                .reduce(Duration.ZERO, Duration::plus);
    }

    private void stop() {
        List<ProcessHandle> all = new ArrayList<>(executors());
        daemons.forEach(daemon -> all.addFirst(daemon.toHandle()));
        all.forEach(ProcessHandle::destroyForcibly);
        daemons.forEach(daemon -> daemon.onExit().join());
        FileUtil.fullyDelete(home.toFile());
    }
}
