package dev.pugmark.cli.live;

import java.util.function.Consumer;
import picocli.CommandLine.Option;

/** The flag by which another program turns the events on and off. */
final class ControlFlag {
    @Option(
            names = "--control",
            paramLabel = "CHANNEL",
            description = "Take commands such as enable and disable from fifo:PATH[,ACK_PATH] or fd:N[,ACK_N].")
    String channel = "";

    String channel(long delayMillis, Consumer<String> remarks) {
        if (delayMillis < 0 && channel.isEmpty()) {
            remarks.accept("-D -1 starts with the events disabled, and without --control nothing enables them");
        }
        return channel;
    }
}
