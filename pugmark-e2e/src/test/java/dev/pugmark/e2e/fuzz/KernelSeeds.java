package dev.pugmark.e2e.fuzz;

import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.PtPackets;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import net.jpountz.lz4.LZ4Factory;

/** A tiny x86-64 kernel that has each table of patches, as a vmlinux and as a vmlinuz. */
final class KernelSeeds {
    static final long SLIDE = 0x200000;
    private static final long BASE = 0xffffffff81000000L;
    private static final Pattern LABEL = Pattern.compile("(?m)^(\\w+):");

    private static final String SOURCE = """
            .macro entry table, target
            .pushsection \\table, "a"; .long \\target - .; .popsection
            .endm
            .macro alternative site, feature, flags, length, code:vararg
            .pushsection .altinstr_replacement, "ax"; 8: \\code; 9: .popsection
            .pushsection .altinstructions, "a"; .long \\site - ., 8b - .; .short \\feature
            .if ENTRY == 14; .short \\flags; .endif
            .byte \\length, 9b - 8b
            .if ENTRY == 13; .byte 2; .endif
            .popsection
            .endm
            .text; .globl _stext; .balign 64
            _stext:
            entry_SYSCALL_64: endbr64; entry .ibt_endbr_seal, _stext
            .Lftrace: call __fentry__
            1: .fill 7, 1, 0x90; alternative 1b, 40, 0, 7, call work
            alternative 1b, 41, 1, 7, verw key(%rip)
            .Llabel: .byte 0x0f, 0x1f, 0x44, 0, 0
            .Lshort: .byte 0x66, 0x90
            .Lstatic: call __SCT__hook; entry .call_sites, .Lstatic
            1: call *pv_ops(%rip); alternative 1b, 42, 2, 6, call nop_func
            .pushsection .parainstructions, "a"; .quad 1b; .byte 0, 6; .popsection
            1: call __x86_indirect_thunk_rax; entry .retpoline_sites, 1b
            1: .byte 0x0f, 0x85; .long __x86_indirect_thunk_rcx - . - 4; entry .retpoline_sites, 1b
            1: lock incl key(%rip); entry .smp_locks, 1b
            .Lmoved: movq $key, %rax
            1: movabs $0, %rax; entry runtime_ptr_limit, 1b + 2
            jne _stext
            .Lout: .byte 0xe9; .long __x86_return_thunk - . - 4; entry .return_sites, .Lout
            .balign 16; .fill 16, 1, 0x90
            work: ret
            nop_func: ret
            __fentry__: ret
            native_save_fl: ret
            native_patch: ret
            __static_call_return0: ret
            __x86_return_thunk: ret
            its_return_thunk: ret
            .balign 8
            __static_call_text_start:
            __SCT__hook: .byte 0xe9; .long work - . - 4; .balign 8
            __static_call_text_end:
            __x86_indirect_thunk_array:
            __x86_indirect_thunk_rax: .fill 8, 1, 0x90
            alternative __x86_indirect_thunk_rax, 50, 0, 8, lfence
            alternative __x86_indirect_thunk_rax, 51, 1, 8, jmp *%rax
            __x86_indirect_thunk_rcx: jmp *%rcx; .balign 8
            __x86_indirect_its_thunk_array: jmp *%rax
            _etext: ret
            .section .rodata
            linux_banner: .asciz "Linux version RELEASE.0 (a@b)"
            .asciz "yama,selinux"
            skl_call_thunk_template: sarq $5, key(%rip)
            skl_call_thunk_tail: .balign 8
            __start___jump_table: .long .Llabel - ., .Lout - .; .quad key - .
            .long .Lshort - ., .Lout - .; .quad key + 1 - .
            __stop___jump_table:
            __start_static_call_sites: .long .Lstatic - ., __SCK__hook - .
            __stop_static_call_sites:
            __start_mcount_loc: .quad .Lftrace
            __stop_mcount_loc:
            .data
            key: .quad 0
            __SCK__hook: .quad work
            pv_ops: .quad native_save_fl, 0
            static_calls_table: .quad __SCK__hook, 0, 0, key
            yama_hooks: .quad static_calls_table, work, 0
            """;

    private KernelSeeds() {}

    /** With each layout of alternatives. */
    static List<byte[]> vmlinuxes(Path folder) throws IOException {
        return List.of(
                link(folder, source(14, "6.18"), "-Wl,--emit-relocs"),
                link(folder, source(12, "6.1")),
                link(folder, source(13, "5.4")));
    }

    /** Stripped, with its own kallsyms and relocations: bare, so that changes get past the checksums, and packed. */
    static List<byte[]> vmlinuzes(Path folder) throws IOException {
        String source = source(14, "6.12");
        byte[] elf = link(folder, source + kallsyms(source), "-s");
        int text = (int) new ElfFile(Parser.fileOf(elf)).entry();
        byte[] bare = buffer(elf.length + 24)
                .put(elf)
                .putInt(0)
                .putInt(text + 0x48)
                .putInt(0)
                .putInt(text + 0x30)
                .putInt(0)
                .putInt(text + 0x3e)
                .array();
        Files.write(folder.resolve("bare"), bare);
        List<byte[]> seeds = new ArrayList<>(List.of(bare));
        for (String tool : List.of("gzip", "xz", "zstd")) {
            Run.in(folder, "sh", "-c", Prerequisites.tool(tool) + " -1 <bare >packed")
                    .succeeded();
            seeds.add(bootImage(Files.readAllBytes(folder.resolve("packed")), tool.equals("gzip") ? 0 : 4));
        }
        byte[] block = LZ4Factory.safeInstance().fastCompressor().compress(bare);
        seeds.add(bootImage(
                buffer(8 + block.length)
                        .putInt(0x184c2102)
                        .putInt(block.length)
                        .put(block)
                        .array(),
                4));
        return seeds;
    }

    /** A way through the kernel's entry, wherever that is. */
    static byte[] trace(long entry) {
        return new PtPackets()
                .sync(0)
                .enable(entry)
                .tnt("TTTNTT")
                .tip(entry)
                .tnt("TNT")
                .disable(0)
                .toBytes();
    }

    private static String source(int entrySize, String release) {
        return SOURCE.replace("ENTRY", Integer.toString(entrySize)).replace("RELEASE", release);
    }

    private static byte[] link(Path folder, String source, String... flags) throws IOException {
        return ProgramSeeds.link(folder, "gcc", "kernel.s", source, BASE, "_stext", flags);
    }

    /** Each byte is its own token, and the addresses are relative to their own places. */
    private static String kallsyms(String source) {
        List<String> labels =
                LABEL.matcher(source).results().map(found -> found.group(1)).toList();
        int fillers = 256;
        StringBuilder text = new StringBuilder(".section .rodata; .balign 8; .quad 0\n");
        text.append(".long ").append(labels.size() + fillers).append('\n');
        labels.forEach(label -> text.append(".byte %d; .ascii \"T%s\"\n".formatted(label.length() + 1, label)));
        text.repeat(".byte 2; .ascii \"tx\"\n", fillers).append(".balign 8; .quad 0\n");
        IntStream.range(0, 256).forEach(token -> text.append(".byte %d, 0\n".formatted(Math.max(1, token))));
        IntStream.range(0, 256).forEach(token -> text.append(".short %d\n".formatted(2 * token)));
        labels.forEach(label -> text.append(".long %s - .\n".formatted(label)));
        return text.repeat(".long _etext - .\n", fillers).append(".quad 0, 0\n").toString();
    }

    private static byte[] bootImage(byte[] payload, int trailer) {
        return buffer(1024 + payload.length + trailer)
                .put(0x1f1, (byte) 1)
                .putInt(0x202, 0x53726448)
                .putInt(0x24c, payload.length + trailer)
                .put(1024, payload)
                .array();
    }

    private static ByteBuffer buffer(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    }
}
