package dev.pugmark.trace.patch;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Machines;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.machine.image.Vmlinux;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.objects.Object2LongOpenHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A vmlinux by its link addresses: symbols, data and tables. */
public final class KernelFile {
    private static final Pattern RELEASE = Pattern.compile("Linux version (\\d{1,3})\\.(\\d{1,3})");

    public final ElfFile elf;
    public final long textStart;
    public final long textEnd;

    private final Object2LongOpenHashMap<String> addresses = new Object2LongOpenHashMap<>(1 << 17);
    private final Long2ObjectOpenHashMap<String> names = new Long2ObjectOpenHashMap<>(1 << 17);
    private final int version;

    public KernelFile(Vmlinux vmlinux) {
        elf = vmlinux.elf();
        Section text = elf.sectionWithContent(".text");
        if (text == null && elf.machine() == Machines.X86_64) {
            throw new PugmarkException(
                    elf.file().name()
                            + " has no code in a .text section: it is cut short, or holds only debug data. Give the whole vmlinux");
        } else if (text == null
                || text.address() >= 0
                || text.address() + text.size() >= 0
                || elf.machine() != Machines.X86_64) {
            throw new PugmarkException(
                    elf.file().name()
                            + " is not an x86-64 kernel with its code, and only that has patch tables that can be read. Give the live text with --kcore FILE");
        }
        textStart = text.address();
        textEnd = textStart + elf.content(text).length();
        vmlinux.forEachSymbol((name, address) -> {
            addresses.put(name, address);
            String other = names.put(address, name);
            if (other != null && isLabel(name)) {
                names.put(address, other);
            }
        });
        Matcher release = RELEASE.matcher(string(addressOf("linux_banner")));
        version = release.lookingAt()
                ? Integer.parseInt(release.group(1)) * 1000 + Integer.parseInt(release.group(2))
                : 0;
    }

    /** Such as mark the ends of sections, and share their address with a thing that has a better name. */
    private static boolean isLabel(String name) {
        return name.startsWith("__start")
                || name.startsWith("__stop")
                || name.startsWith("__end")
                || name.endsWith("_text_start")
                || name.endsWith("_text_end")
                || name.startsWith("__pfx_");
    }

    /** 0 if there is no such symbol. */
    public long addressOf(String name) {
        return addresses.getLong(name);
    }

    public boolean has(String name) {
        return addresses.containsKey(name);
    }

    /** By link address. */
    public Long2ObjectOpenHashMap<String> symbols() {
        return names;
    }

    public boolean isText(long address) {
        return address >= textStart && address < textEnd;
    }

    boolean isAtLeast(int major, int minor) {
        return version >= major * 1000 + minor;
    }

    /** As "symbol" or "symbol+0x20". */
    public String describe(long address) {
        for (int back = 0; back < 1 << 16; back++) {
            String name = names.get(address - back);
            if (name != null) {
                return back == 0 ? name : name + "+0x" + Integer.toHexString(back);
            }
        }
        return "0x" + Long.toHexString(address);
    }

    /** 0 where the file has no content, as in .bss. */
    public long word(long address, int size) {
        Bytes content = elf.contentAt(address);
        return content.contains(0, size) ? content.unsigned(0, size) : 0;
    }

    public String string(long address) {
        Bytes content = address == 0 ? Bytes.EMPTY : elf.contentAt(address);
        return content.string(0, Math.min(content.length(), 256));
    }

    /** Empty if the file lacks the section. */
    Table table(String section) {
        Section found = elf.sectionWithContent(section);
        return found == null ? new Table(0, Bytes.EMPTY) : new Table(found.address(), elf.content(found));
    }

    /** Empty if the file lacks the symbols. */
    Table table(String startSymbol, String endSymbol) {
        long start = addressOf(startSymbol);
        return new Table(
                start,
                start == 0 || !has(endSymbol)
                        ? Bytes.EMPTY
                        : elf.contentAt(start).slice(0, addressOf(endSymbol) - start));
    }

    /** The bytes at a link address. */
    record Table(long address, Bytes bytes) {
        int size() {
            return bytes.length();
        }

        /** What the 32-bit offset at a place points to. */
        long relative(int at) {
            return address + at + bytes.i32(at);
        }
    }
}
