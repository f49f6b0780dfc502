package dev.pugmark.e2e.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.PtPackets;
import dev.pugmark.testkit.Run;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Boots a kernel under QEMU and logs every instruction of a workload. It leaves in its folder: {@code trace.pt}, {@code truth},
 * {@code kcore}, the same code as {@code text@ADDRESS}, {@code cpuinfo} and the program {@code init}.
 */
final class Boot {
    /** What ran, the code that it ran, how far KASLR moved that, and what the workload printed. */
    record Result(LoggedRun run, NavigableMap<Long, byte[]> memory, long slide, String console) {}

    private static final int PAGE = 4096;

    private final Path folder;
    private final Process qemu;
    private final SocketChannel monitor;

    private Boot(Path folder, Process qemu) throws IOException {
        this.folder = folder;
        this.qemu = qemu;
        String console = awaitConsole("READY");
        Files.writeString(
                folder.resolve("cpuinfo"), console.substring(console.indexOf("processor"), console.indexOf("READY")));
        monitor = SocketChannel.open(UnixDomainSocketAddress.of(folder.resolve("monitor")));
        awaitPrompt();
    }

    /** {@code image} is a vmlinuz, or a vmlinux, which boots without KASLR. With the option defer=1 the trace has deferred TIPs. */
    static void run(Path folder, Path image, Path vmlinux, String cpu, String options) throws IOException {
        Path source = Prerequisites.root().resolve("pugmark-e2e/src/test/resources/kernel/workload.c");
        Run.in(folder, Prerequisites.tool("gcc"), "-O1", "-w", "-static", source, "-o", "init")
                .succeeded();
        Result boot = runInit(folder, image, vmlinux, cpu, options);
        boot.run.write(boot.memory, options.contains("defer=1"), folder.resolve("trace.pt"), folder.resolve("truth"));
    }

    /** The folder has the program already, and gets no trace. */
    static Result runInit(Path folder, Path image, Path vmlinux, String cpu, String options) throws IOException {
        Run.in(folder, "sh", "-c", "echo init | " + Prerequisites.tool("cpio") + " --quiet -o -H newc > initrd")
                .succeeded();
        // With -icount the guest's clock follows its instructions, so logging does not flood it with timer interrupts.
        Process qemu = Run.start(new ProcessBuilder(
                        Prerequisites.tool("qemu-system-x86_64"),
                        "-cpu",
                        cpu,
                        "-m",
                        "256",
                        "-nodefaults",
                        "-display",
                        "none",
                        "-no-reboot",
                        "-icount",
                        "shift=2,sleep=off",
                        "-kernel",
                        image.toString(),
                        "-initrd",
                        "initrd",
                        "-serial",
                        "stdio",
                        "-monitor",
                        "unix:monitor,server,nowait",
                        "-D",
                        "log",
                        "-append",
                        "console=ttyS0 quiet panic=-1 cryptomgr.notests " + options)
                .directory(folder.toFile())
                .redirectError(folder.resolve("errors").toFile()));
        try {
            return new Boot(folder, qemu).trace(vmlinux);
        } finally {
            qemu.destroyForcibly();
        }
    }

    private Result trace(Path vmlinux) throws IOException {
        command("stop");
        command("singlestep on");
        command("log exec,nochain,int,mmu");
        command("cont");
        qemu.getOutputStream().write('\n');
        qemu.getOutputStream().flush();
        String console = awaitConsole("DONE");
        command("log none");
        Map<String, Long> program = symbols(folder.resolve("init"));
        Map<String, Long> kernel = symbols(vmlinux);
        LoggedRun run = new LoggedRun(folder.resolve("log"), program.get("trace_begin"), program.get("trace_end"));
        Files.delete(folder.resolve("log"));
        command("stop");
        long slide = run.firstEntryLike(kernel.get("entry_SYSCALL_64")) - kernel.get("entry_SYSCALL_64");
        NavigableMap<Long, byte[]> memory = new TreeMap<>(Long::compareUnsigned);
        long start = kernel.get("_stext") + slide;
        long end = kernel.get("_etext") + slide;
        memory.put(start, dump(start, end - start));
        for (long page : run.kernelPages()) {
            if (page < start || page >= end) {
                memory.put(page, dump(page, PAGE));
            }
        }
        Files.write(folder.resolve("kcore"), coreFile(memory));
        memory.put(0x400000L, Files.readAllBytes(folder.resolve("init")));
        Files.write(folder.resolve("text@" + Long.toHexString(start)), memory.get(start));
        return new Result(run, memory, slide, console);
    }

    private byte[] dump(long address, long size) throws IOException {
        command("memsave 0x" + Long.toHexString(address) + " " + size + " \"dump\"");
        byte[] bytes = Files.readAllBytes(folder.resolve("dump"));
        Files.delete(folder.resolve("dump"));
        assertThat(bytes).hasSize((int) size);
        return bytes;
    }

    static byte[] coreFile(Map<Long, byte[]> memory) {
        PtPackets out = new PtPackets()
                .raw("7f454c46 020101 000000000000000000 0400 3e00 01000000")
                .number(0, 8)
                .number(64, 8)
                .number(0, 8)
                .raw("00000000 4000 3800")
                .number(memory.size(), 2)
                .raw("0000 0000 0000");
        long offset = 64 + 56L * memory.size();
        for (Map.Entry<Long, byte[]> part : memory.entrySet()) {
            int size = part.getValue().length;
            out.number(1, 4)
                    .number(7, 4)
                    .number(offset, 8)
                    .number(part.getKey(), 8)
                    .number(0, 8)
                    .number(size, 8)
                    .number(size, 8)
                    .number(1, 8);
            offset += size;
        }
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        file.writeBytes(out.toBytes());
        memory.values().forEach(file::writeBytes);
        return file.toByteArray();
    }

    static Map<String, Long> symbols(Path elf) {
        Map<String, Long> symbols = new HashMap<>();
        for (String line : Run.in(elf.getParent(), Prerequisites.tool("nm"), "-p", "--defined-only", elf)
                .succeeded()
                .lines()) {
            symbols.put(line.substring(19), Long.parseUnsignedLong(line.substring(0, 16), 16));
        }
        return symbols;
    }

    private String awaitConsole(String word) throws IOException {
        StringBuilder text = new StringBuilder();
        while (text.lastIndexOf(word + "\r\n") < 0) {
            int next = qemu.getInputStream().read();
            assertThat(next).as(() -> "the guest stopped after:\n" + text).isNotNegative();
            text.append((char) next);
        }
        return text.toString();
    }

    private void command(String line) throws IOException {
        monitor.write(ByteBuffer.wrap((line + "\n").getBytes(UTF_8)));
        awaitPrompt();
    }

    private void awaitPrompt() throws IOException {
        ByteBuffer reply = ByteBuffer.allocate(1 << 16);
        while (!new String(reply.array(), 0, reply.position(), UTF_8).endsWith("\n(qemu) ")) {
            assertThat(monitor.read(reply)).isPositive();
        }
    }

    /** For kernels outside the corpus: FOLDER IMAGE VMLINUX CPU OPTIONS. */
    public static void main(String[] args) throws IOException {
        run(Files.createDirectories(Path.of(args[0])), Path.of(args[1]), Path.of(args[2]), args[3], args[4]);
    }
}
