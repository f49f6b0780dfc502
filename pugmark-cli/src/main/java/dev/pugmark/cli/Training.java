package dev.pugmark.cli;

import dev.pugmark.cli.live.LiveTraining;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;

/** Runs the common commands once, so that the build can save what the JVM learned as its AOT cache. */
public final class Training {
    private Training() {}

    public static void main(String[] args) {
        Console silent = new Console(
                InputStream.nullInputStream(), OutputStream.nullOutputStream(), OutputStream.nullOutputStream());
        LiveTraining.run(silent);
        for (Commands.Entry entry : Commands.ALL) {
            Main.run(List.of((entry.name() + " --help").split(" ")), silent);
        }
    }
}
