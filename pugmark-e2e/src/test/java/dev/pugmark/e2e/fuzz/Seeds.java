package dev.pugmark.e2e.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.testkit.Etm3Traces;
import dev.pugmark.testkit.EtmPackets;
import dev.pugmark.testkit.EtmRecordings;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.PtPackets;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Makes small, whole inputs for each parser, and the files that those name. */
final class Seeds {
    private static final String PROGRAM = """
            static inline int twice(int x) { return x + x; }
            extern int outside(int);
            int work(int n) __asm__("work");
            __attribute__((noinline)) int work(int n) { int s = 0; while (n-- > 0) s += twice(outside(n)); return s; }
            int start(int n) { return work(twice(n)) + 1; }
            """;

    /** A loop with a call, an indirect jump and a return. */
    private static final String X86_CODE = "90" + "e804000000" + "75f8" + "ffe0" + "90c3";

    private static final String ARM_CODE = "1f2003d5" + "03000094" + "c1ffff54" + "00001fd6" + "c0035fd6";

    /** The trace has a TNT where the listing has an indirect call. */
    private static final String PTDUMP = """
            0000000000000000  psb
            0000000000000010  mode.exec  cs.l
            0000000000000012  psbend
            0000000000000014  tip.pge    3: ffffffff81000000
            000000000000001b  tnt.8      !.!
            """;

    private static final String PERF_DUMP = """
            .  00000000:  02 82 02 82 02 82 02 82 02 82 02 82 02 82 02 82 PSB
            .  00000010:  99 01                                           MODE.Exec 64
            .  00000012:  02 23                                           PSBEND
            .  00000014:  71 00 00 00 81 ff ff                            TIP.PGE 0xffff81000000
            .  0000001b:  1a                                              TNT TNT (3)
            """;

    private static final String LISTING = """
            ffffffff81000000 <entry_SYSCALL_64>:
            ffffffff81000000:\t90 \tnop
            ffffffff81000001:\t74 00 \tje ffffffff81000003 <entry_SYSCALL_64+0x3>
            ffffffff81000003:\tff 15 00 01 00 00 \tcall *0x100(%rip) # ffffffff81000109 <pv_ops+0x8>
            ffffffff81000009:\t75 f5 \tjne ffffffff81000000 <entry_SYSCALL_64>
            """;

    private static final String KALLSYMS = "ffffffff81000000 T _text\nffffffff81000000 T entry_SYSCALL_64\n";

    /** Every file of a snapshot is this one, so that one input reaches them all. */
    private static final String SNAPSHOT = """
            [snapshot]
            version=1.0
            [device_list]
            device0=snapshot.ini
            [trace]
            metadata=snapshot.ini
            [device]
            name=ETM_0
            class=trace_source
            type=ETM4
            [regs]
            TRCCONFIGR(0x004)=0x40
            TRCTRACEIDR=0x10
            TRCIDR0=0x28000ea1
            TRCIDR1=0x4100f423
            TRCIDR2=0x20001088
            [dump1]
            file=arm
            address=0x1000
            length=20
            [trace_buffers]
            buffers=buffer0
            [buffer0]
            name=ETB_0
            file=frames
            format=coresight
            [source_buffers]
            ETM_0=ETB_0
            """;

    private final Path folder;

    Seeds(Path folder) throws IOException {
        this.folder = folder;
        Files.write(folder.resolve("x86"), HexFormat.of().parseHex(X86_CODE));
        Files.write(folder.resolve("arm"), HexFormat.of().parseHex(ARM_CODE));
        Files.write(folder.resolve("a32"), HexFormat.of().parseHex(Etm3Traces.CODE));
        Files.write(folder.resolve("frames"), etmFrames());
        Path pmu = folder.resolve("sys/bus/event_source/devices/cpu");
        Files.writeString(Files.createDirectories(pmu.resolve("format")).resolve("event"), "config:0-7,32-35\n");
        Files.writeString(Files.createDirectories(pmu.resolve("events")).resolve("loads"), "event=0xcd\n");
        Files.writeString(pmu.resolve("type"), "4\n");
    }

    List<byte[]> of(Parser parser) throws IOException {
        return switch (parser) {
            case PERF_DATA -> {
                compile("gcc", "-g");
                yield RecordingSeeds.all(ptPackets());
            }
            case ELF ->
                List.of(
                        compile("gcc", "-Wa,--gsframe", "-Wl,--build-id"),
                        compile("gcc", "-g", "-gz"),
                        compile("gcc", "-m32"),
                        withoutSections(compile("gcc")),
                        compile("aarch64-linux-gnu-gcc", "-mbranch-protection=standard"),
                        compile("s390x-linux-gnu-gcc"),
                        compile("powerpc64le-linux-gnu-gcc"));
            case DWARF ->
                List.of(
                        compile("gcc", "-gdwarf-5", "-fno-asynchronous-unwind-tables"),
                        compile("gcc", "-gdwarf-4"),
                        split("-gdwarf-5", false),
                        split("-gdwarf-4", true),
                        compile("gcc", "-gdwarf64", "-g", "-flto"),
                        compile("clang", "-gdwarf-5", "-ffunction-sections", "-xc++"),
                        compile("s390x-linux-gnu-gcc", "-gdwarf-2"));
            case SFRAME -> sframes();
            case JITDUMP -> List.of(jitDump(), "1000 20 Ljava/lang/String;::length\n".getBytes(UTF_8));
            case DEMANGLERS ->
                texts(
                        "_ZNSt6vectorIiSaIiEE9push_backERKi",
                        "_ZZ4mainENKUlT_E_clIiEEDaS_",
                        "_Z1fIiEDTplfp_Li1EET_",
                        "_Z1gIJifEEvDpRT_.cold",
                        "_ZThn8_N1A1fEPFvA3_iE",
                        "_ZN4core3fmt5write17h0123456789abcdefE",
                        "_RINvNtCs1234_4core3mem4swapRShEB4_",
                        "_RNvMs_Cs1_1aINtB4_1SKj3_Eu6f_5gaa");
            case PT -> List.of(ptPackets());
            case ETM ->
                List.of(
                        new EtmRecordings(2, 1, EtmRecordings.CONTEXT_ID, 0, false)
                                .traceId(0, 0x10, 0)
                                .trace(0, 0, etmFrames())
                                .records
                                .toFile(),
                        new EtmRecordings(2, 1, EtmRecordings.CONTEXT_ID | EtmRecordings.RETURN_STACK, 8, true)
                                .trace(0, EtmRecordings.RAW, etmPackets())
                                .records
                                .toFile());
            case ETM3 ->
                List.of(
                        Etm3Traces.recording(Etm3Traces.CONTEXT_IDS, Etm3Traces.ETM_IDR, Etm3Traces.etm3())
                                .toFile(),
                        Etm3Traces.recording(Etm3Traces.CONTEXT_IDS, Etm3Traces.PTM_IDR, Etm3Traces.ptm())
                                .toFile());
            case SPE ->
                List.of(HexFormat.of()
                        .parseHex("b00010000000000080" + "6407000000" + "4900" + "521600" + "990400" + "980900"
                                + "b20020000000000000" + "b30030000000000080" + "4308" + "710100000000000000"));
            case EVENT_SYNTAX ->
                texts(
                        "{cycles:Pu,cpu/event=0x1c,name='a,b',period=9/k}:S",
                        "mem:0x1000/8:rw,r1a8,L1-dcache-load-misses,cpu/loads/",
                        "cpu-clock/freq=99,call-graph=dwarf/");
            case TEXT_DUMPS ->
                texts(PTDUMP + "\f" + LISTING + "\f" + KALLSYMS, PERF_DUMP + "\f" + LISTING + "\f" + KALLSYMS);
            case SNAPSHOTS -> texts(SNAPSHOT);
            case JVM_MEMORY -> JvmDamage.seeds(folder);
            case GO -> ProgramSeeds.go(folder);
            case EXIDX -> ProgramSeeds.arm(folder);
            case NOTES -> NoteSeeds.all(folder);
            case TRACEPOINTS -> List.of(RecordingSeeds.tracepointFormat());
            case KERNEL_PATCHES -> KernelSeeds.vmlinuxes(folder);
            case VMLINUZ -> KernelSeeds.vmlinuzes(folder);
            case ARCHIVES -> ArchiveInputs.seeds(folder);
            case TEXTS -> TextInputs.seeds();
        };
    }

    static List<byte[]> texts(String... texts) {
        return Stream.of(texts).map(text -> text.getBytes(UTF_8)).toList();
    }

    private byte[] compile(String compiler, String... flags) throws IOException {
        Files.writeString(folder.resolve("seed.c"), PROGRAM);
        List<String> command = new ArrayList<>(List.of(
                Prerequisites.tool(compiler),
                "-O2",
                "-shared",
                "-fPIC",
                "-nostdlib",
                "-Wl,-e,work,-z,noseparate-code,-z,norelro,-z,max-page-size=16,-z,common-page-size=16",
                "-o",
                "seed.so"));
        command.addAll(List.of(flags));
        command.add("seed.c");
        Run.in(folder, command.toArray()).succeeded();
        return Files.readAllBytes(folder.resolve("seed.so"));
    }

    /** Its symbols are then found through the dynamic segment. */
    private static byte[] withoutSections(byte[] elf) {
        Arrays.fill(elf, 0x28, 0x30, (byte) 0);
        Arrays.fill(elf, 0x3c, 0x40, (byte) 0);
        return elf;
    }

    /** The binary, followed by its .dwo file or by a package of that. */
    private byte[] split(String version, boolean isPackage) throws IOException {
        ByteArrayOutputStream both = new ByteArrayOutputStream();
        both.writeBytes(compile("gcc", version, "-gsplit-dwarf"));
        if (isPackage) {
            Run.in(folder, Prerequisites.tool("llvm-dwp"), "seed.so-seed.dwo", "-o", "seed.dwp")
                    .succeeded();
        }
        both.writeBytes(Files.readAllBytes(folder.resolve(isPackage ? "seed.dwp" : "seed.so-seed.dwo")));
        return both.toByteArray();
    }

    /** The assembler's section, and the same bytes under the later versions' numbers. */
    private List<byte[]> sframes() throws IOException {
        compile("gcc", "-Wa,--gsframe");
        Bytes section = ElfFile.open(folder.resolve("seed.so")).content(".sframe");
        List<byte[]> seeds = new ArrayList<>(List.of(section.toArray(0, section.length())));
        // An assembler writes only one version.
        for (String version : List.of("v1", "v2", "v3")) {
            try (Stream<Path> files = Files.walk(Prerequisites.corpus("unwind/x86_64-sframe-" + version + "/symfs"))) {
                Path program = files.filter(file -> file.endsWith("chains") && Files.isRegularFile(file))
                        .findFirst()
                        .orElseThrow();
                Bytes real = ElfFile.open(program).content(".sframe");
                seeds.add(real.toArray(0, real.length()));
            }
        }
        return seeds;
    }

    private static byte[] jitDump() {
        PtPackets out = new PtPackets()
                .number(0x4a695444, 4)
                .number(1, 4)
                .number(40, 4)
                .number(62, 4)
                .number(0, 4)
                .number(7, 4)
                .number(1, 8)
                .number(0, 8);
        out.number(2, 4)
                .number(52, 4)
                .number(2, 8)
                .number(0x1000, 8)
                .number(1, 8)
                .number(0x1000, 8)
                .number(3, 4)
                .number(0, 4)
                .raw("612e6300");
        // A CIE, an FDE, the end mark, and room for a header.
        out.number(4, 4)
                .number(112, 4)
                .number(2, 8)
                .number(72, 8)
                .number(20, 8)
                .number(72, 8)
                .raw("14000000 00000000 017a5200 01781001 1b0c0708 90010000")
                .raw("14000000 1c000000 d8ffffff 02000000 00410e10 00000000")
                .raw("00".repeat(24));
        out.number(0, 4)
                .number(60, 4)
                .number(3, 8)
                .number(7, 4)
                .number(7, 4)
                .number(0x1000, 8)
                .number(0x1000, 8)
                .number(2, 8)
                .number(1, 8)
                .raw("6600 90c3");
        return out.number(1, 4)
                .number(64, 4)
                .number(4, 8)
                .number(7, 4)
                .number(7, 4)
                .number(0x2000, 8)
                .number(0x1000, 8)
                .number(0x2000, 8)
                .number(2, 8)
                .number(1, 8)
                .toBytes();
    }

    private static byte[] ptPackets() {
        return new PtPackets()
                .sync(0)
                .tsc(5)
                .enable(0x1000)
                .tnt("TTTN")
                .tip(0x1000)
                .raw("0243 000100000000 5901 0203 2000 0b 0212 01000000")
                .fup(0x1001)
                .tip(0x1000)
                .overflow()
                .sync(0x1000)
                .longTnt("TTTTTTTN")
                .disable(0)
                .toBytes();
    }

    private static byte[] etmPackets() {
        return new EtmPackets()
                .sync(0)
                .traceOn()
                .address(0x1000, new EtmPackets.Context(0, 7, -1))
                .atoms("EE")
                .address(0x1008)
                .atoms("NE")
                .address(0x1000)
                .timestamp(9)
                .exception(14, 0x1004)
                .address(0x1000)
                .atoms("E")
                .toBytes();
    }

    private static byte[] etmFrames() {
        return EtmPackets.frames(new TreeMap<>(Map.of(0x10, etmPackets())), new Random(1));
    }

    static Recordings aroundSpe(byte[] packets) {
        return new Recordings()
                .withType(8)
                .withFeature(6, 8, "aarch64")
                .withFeature(9, 24, "0x00000000410fd0c0")
                .record(70, 0, 4, 0, 8L, 1L)
                .comm(7, 7, "seven")
                .record(71, 0, (long) packets.length, 0L, 0L, 0, 7, 0, 0)
                .payload(packets);
    }
}
