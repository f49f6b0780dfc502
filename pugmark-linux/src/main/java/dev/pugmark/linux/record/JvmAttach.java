package dev.pugmark.linux.record;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.base.bytes.Failures;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.process.Signal;
import dev.pugmark.linux.sys.Libc;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * HotSpot's attach protocol, as far as {@code jcmd PID Compiler.perfmap} needs it. A JVM opens its socket when it gets
 * SIGQUIT and finds a trigger file. That signal ends most other programs, so it goes only to a sure HotSpot JVM.
 */
final class JvmAttach {
    private static final long LISTEN_NANOS = 3_000_000_000L;
    private static final long ANSWER_MILLIS = 10_000;
    private static final long POLL_NANOS = 10_000_000;
    private static final String DISABLED = "-XX:+DisableAttachMechanism";
    private static final String CAPABILITIES = "sun.rt.jvmCapabilities\0";

    /** "Signal Dispatcher" in the kernel's 15 characters: cut at the end, and from JDK 26 in the middle. */
    private static final List<String> SIGNAL_THREAD_NAMES = List.of("Signal Dispatch", "Signal ..atcher");

    /** The protocol's version, the operation, and its three arguments. */
    private static final String REQUEST = String.join("\0", "1", "jcmd", "Compiler.perfmap", "", "", "");

    private final int pid;
    private final int ownPid;
    private final String proc;
    private final Path tmp;
    private final Path socket;

    /** {@code ownPid} is the process's id in its own namespace. */
    JvmAttach(int pid, int ownPid) {
        this.pid = pid;
        this.ownPid = ownPid;
        proc = "/proc/" + pid;
        tmp = Path.of(proc, "root/tmp");
        socket = tmp.resolve(".java_pid" + ownPid);
    }

    /** Returns why a JVM wrote no map; null if it did, or if the process is no running HotSpot JVM. */
    @Nullable
    String writeCodeMap() {
        // A child that a JVM has forked has the library, but not the threads.
        if (!KernelFiles.text(proc + "/maps").contains("/libjvm.so") || !hasThread("VM Thread")) {
            return null;
        }
        try (SocketChannel channel = connectOrWake()) {
            String[] answer = exchange(channel).split("\n", 2);
            if (!answer[0].equals("0")) {
                throw new IOException("it needs JDK 17 or later; it answered: "
                        + answer[answer.length - 1].strip().lines().findFirst().orElse("nothing"));
            }
            return null;
        } catch (IOException e) {
            return hasThread("VM Thread") ? Failures.reason(e) : null;
        }
    }

    private SocketChannel connectOrWake() throws IOException {
        SocketChannel channel = connect();
        if (channel != null) {
            return channel;
        }
        requireListensForSignal();
        Path trigger = tmp.resolve(".attach_pid" + ownPid);
        boolean isOurs = create(trigger);
        try {
            if (Libc.invoke("kill", pid, Signal.QUIT.number()) < 0) {
                throw new IOException("it cannot be signalled; record as its user");
            }
            long start = System.nanoTime();
            while ((channel = connect()) == null) {
                if (System.nanoTime() - start > LISTEN_NANOS || !Files.exists(tmp)) {
                    throw new IOException("it does not answer; is it stopped?");
                }
                LockSupport.parkNanos(POLL_NANOS);
            }
            return channel;
        } finally {
            if (isOurs) {
                Files.deleteIfExists(trigger);
            }
        }
    }

    private void requireListensForSignal() throws IOException {
        String status = KernelFiles.text(proc + "/status");
        if (KernelFiles.field(status, "State").contains("stop")) {
            throw new IOException("it is stopped");
        }
        String caught = KernelFiles.field(status, "SigCgt");
        boolean catchesQuit =
                !caught.isEmpty() && (Long.parseUnsignedLong(caught, 16) & 1L << (Signal.QUIT.number() - 1)) != 0;
        if (isAttachDisabled()) {
            throw new IOException("it runs with " + DISABLED + "; start it with pugmark profile");
        }
        if (!catchesQuit || SIGNAL_THREAD_NAMES.stream().noneMatch(this::hasThread)) {
            throw new IOException("it does not handle SIGQUIT, so it was not asked; start it with pugmark profile");
        }
    }

    /** Such a JVM would answer the signal with a thread dump on its standard output. */
    private boolean isAttachDisabled() throws IOException {
        Path counters =
                tmp.resolve("hsperfdata_" + Files.getOwner(Path.of(proc)).getName() + "/" + ownPid);
        if (Files.isRegularFile(counters, LinkOption.NOFOLLOW_LINKS)) {
            String content = new String(KernelFiles.bytes(counters.toString()), ISO_8859_1);
            if (content.contains(CAPABILITIES)) {
                return content.contains(CAPABILITIES + "0");
            }
        }
        return KernelFiles.text(proc + "/cmdline").contains(DISABLED)
                || KernelFiles.text(proc + "/environ").contains(DISABLED);
    }

    private boolean hasThread(String name) {
        for (int tid : KernelFiles.numberedEntries(proc + "/task")) {
            if (KernelFiles.text(proc + "/task/" + tid + "/comm").equals(name)) {
                return true;
            }
        }
        return false;
    }

    private static boolean create(Path file) throws IOException {
        try {
            Files.createFile(file);
            return true;
        } catch (FileAlreadyExistsException e) {
            return false;
        }
    }

    /** Null if nothing listens: an earlier process with the same id may have left its socket behind. */
    private @Nullable SocketChannel connect() throws IOException {
        if (!Files.exists(socket, LinkOption.NOFOLLOW_LINKS)
                || Files.isSymbolicLink(socket)
                || !Files.getOwner(socket).equals(Files.getOwner(Path.of(proc)))) {
            return null;
        }
        SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            channel.configureBlocking(false);
            if (channel.connect(UnixDomainSocketAddress.of(socket))) {
                return channel;
            }
        } catch (IOException refused) {
            // As if there were no socket.
        }
        channel.close();
        return null;
    }

    private static String exchange(SocketChannel channel) throws IOException {
        channel.write(ByteBuffer.wrap(REQUEST.getBytes(UTF_8)));
        ByteBuffer answer = ByteBuffer.allocate(1024);
        try (Selector selector = Selector.open()) {
            channel.register(selector, SelectionKey.OP_READ);
            do {
                selector.selectedKeys().clear();
                if (selector.select(ANSWER_MILLIS) == 0) {
                    throw new IOException("it does not answer; is it stopped?");
                }
            } while (channel.read(answer) >= 0 && answer.hasRemaining());
        }
        return new String(answer.array(), 0, answer.position(), UTF_8);
    }
}
