package dev.pugmark.linux.keep;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.Notes;
import dev.pugmark.linux.host.KernelFiles;
import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where the running kernel and its modules lie.
 *
 * @param referenceSymbol {@code _text}, or {@code _stext} on kernels that do not list it
 * @param textAddress the address of that symbol; 0 if addresses are hidden from this user
 */
public record RunningKernel(@Nullable BuildId id, String referenceSymbol, long textAddress, List<Module> modules) {
    public static final String NAME = "[kernel.kallsyms]";

    /** More than any kernel's code. Observation the true end would mean reading all of kallsyms, at every start. */
    private static final long LONGEST_TEXT = 128L << 20;

    /** A loaded module. */
    public record Module(String name, long address, long size) {
        public @Nullable BuildId id() {
            return idIn("/sys/module/" + name + "/notes/.note.gnu.build-id");
        }
    }

    public static RunningKernel read() {
        List<Module> modules = new ArrayList<>();
        for (String line : KernelFiles.text("/proc/modules").split("\n", -1)) {
            String[] fields = line.split(" ", -1);
            long address = fields.length < 6 ? 0 : Long.parseUnsignedLong(fields[5].substring(2), 16);
            if (address != 0) {
                modules.add(new Module(fields[0], address, Long.parseLong(fields[1])));
            }
        }
        String[] reference = referenceLine().split(" ", -1);
        return new RunningKernel(
                idIn("/sys/kernel/notes"), reference[2], Long.parseUnsignedLong(reference[0], 16), modules);
    }

    public long textLength() {
        return room(textAddress, LONGEST_TEXT);
    }

    /** A module's size counts its data too, which newer kernels place elsewhere; so it ends where the next begins. */
    public long room(long start, long most) {
        long length = Long.compareUnsigned(-start, most) <= 0 ? -start - 1 : most;
        for (Module module : modules) {
            long distance = module.address() - start;
            if (distance > 0 && distance < length) {
                length = distance;
            }
        }
        return length;
    }

    private static @Nullable BuildId idIn(String notes) {
        return Notes.buildId(Bytes.copyOf(KernelFiles.bytes(notes), ByteOrder.nativeOrder(), notes));
    }

    /** The line of kallsyms for the reference symbol, which is among the first of the code. */
    private static String referenceLine() {
        String fallback = "0 T _text";
        try (BufferedReader in =
                new BufferedReader(new InputStreamReader(new FileInputStream("/proc/kallsyms"), ISO_8859_1))) {
            int codeLines = 0;
            for (String line = in.readLine(); line != null && codeLines < 64; line = in.readLine()) {
                if (line.endsWith(" _text")) {
                    return line;
                }
                if (line.endsWith(" _stext")) {
                    fallback = line;
                }
                codeLines += line.contains(" T ") || line.contains(" t ") ? 1 : 0;
            }
            return fallback;
        } catch (IOException e) {
            return fallback;
        }
    }
}
