package dev.pugmark.analysis.annotate;

import dev.pugmark.analysis.disassembly.Decoders;
import dev.pugmark.analysis.disassembly.Instruction;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.binary.arch.Isa;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Binary;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Kernel;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.image.Names;
import dev.pugmark.machine.state.Mapping;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.trace.flow.Code;
import dev.pugmark.trace.flow.CodeStore;
import dev.pugmark.trace.flow.GivenImage;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Lists functions. Their bytes come from where a trace's decoder would take them. For one thread. */
public final class Disassembly {
    private static final int THUMB_BIT = 1;
    private static final Map<String, Isa> TRACED =
            Map.of("X32", Isa.X86_32, "X64", Isa.X86_64, "A64", Isa.A64, "A32", Isa.A32, "T32", Isa.T32);

    private final List<GivenImage> given;
    private final Findings findings = new Findings();
    private final Decoders decoders;

    /**
     * @param objdump the program that the user chose; null to look for one
     * @param given the code of {@code --image}
     */
    public Disassembly(@Nullable String objdump, List<GivenImage> given) {
        this.given = given;
        decoders = new Decoders(objdump, findings);
    }

    public Listing of(FunctionCode function) {
        return list(function, true);
    }

    /** Only the lengths and the branches. */
    public Listing outlineOf(FunctionCode function) {
        return list(function, false);
    }

    private Listing list(FunctionCode function, boolean withText) {
        if (function.first().execution() != null) {
            return new Listing(function, List.of(), "a runtime's methods are recorded by line, without their code");
        }
        try {
            Isa isa = isaOf(function);
            if (isa == null) {
                return new Listing(
                        function, List.of(), "its instruction set is not named in the recording, or is not supported");
            }
            Code code = codeOf(function);
            if (!code.whyMissing().isEmpty()) {
                return new Listing(function, List.of(), whyMissing(function.image(), code));
            }
            Bytes rest = code.bytes().slice(function.offset() - code.start());
            Bytes bytes =
                    rest.slice(0, Math.min(rest.length(), function.size())).withOrder(orderOf(function.image()));
            long start = function.first().address();
            if (!withText) {
                return new Listing(function, Decoders.outline(isa, bytes, start), "");
            }
            List<Instruction> instructions = new ArrayList<>(decoders.list(isa, bytes, start));
            instructions.replaceAll(
                    instruction -> withAssumption(withTargetName(instruction, function, start), function, start));
            return new Listing(function, instructions, instructions.isEmpty() ? "it holds no whole instruction" : "");
        } catch (DamagedInputException e) {
            return new Listing(function, List.of(), e.getMessage());
        }
    }

    /** What the user should know about the listings so far. */
    public List<Finding> findings() {
        return findings.list();
    }

    /** The function is taken to be mapped at its own offset, which for the kernel is where it ran. */
    private Code codeOf(FunctionCode function) {
        Image image = function.image();
        long offset = function.offset();
        Bytes generated = image.names().generatedCodeAt(offset);
        if (generated.length() > 0) {
            return Code.of(offset, generated.length(), generated, image, offset);
        }
        boolean isKernel = image.kind() == Image.Kind.KERNEL;
        List<Code> overlays = new ArrayList<>();
        for (GivenImage code : isKernel
                ? GivenImage.withArchived(given, image.owner().data().input().archive())
                : List.<GivenImage>of()) {
            overlays.addAll(code.load(image.owner()));
        }
        Mapping mapping = new Mapping(offset, offset + function.size(), offset, image, true, null, 0);
        return new CodeStore(image.owner(), findings, overlays).at(mapping, offset);
    }

    private static String whyMissing(Image image, Code code) {
        return image.kind() == Image.Kind.USER && image.names().code() == null
                ? "its binary was not found. Give it with --symfs DIR"
                : code.whyMissing();
    }

    private static Instruction withTargetName(Instruction instruction, FunctionCode function, long start) {
        if (!instruction.kind().isDirect()) {
            return instruction;
        }
        Location target = function.image().locate(function.offset() + instruction.target() - start);
        Symbol symbol = target.address() == instruction.target() ? target.symbol() : null;
        if (symbol == null) {
            return instruction;
        }
        String offset = target.offsetInSymbol() == 0 ? "" : "+0x" + Long.toHexString(target.offsetInSymbol());
        String name = function.contains(target) && !offset.isEmpty() ? "" : symbol.name();
        return instruction.withText(instruction.text() + " <" + name + offset + ">");
    }

    /** As {@code flow} marks it: the trace fits another text here too, or another count. */
    private static Instruction withAssumption(Instruction instruction, FunctionCode function, long start) {
        String assumption = function.image().assumptionAt(function.offset() + instruction.address() - start);
        return assumption == null
                ? instruction
                : instruction.withText(instruction.text() + "  # assumed: " + assumption);
    }

    private static ByteOrder orderOf(Image image) {
        Binary binary = image.names().code();
        return binary != null ? binary.elf().order() : image.owner().data().order();
    }

    private static @Nullable Architecture architectureOf(Image image) {
        Binary binary = image.names().code();
        Kernel kernel = binary == null && image.kind() == Image.Kind.KERNEL
                ? image.owner().hostKernel()
                : null;
        ElfFile elf = binary != null ? binary.elf() : kernel == null ? null : kernel.liveText();
        return elf != null
                ? Architectures.of(elf)
                : Architectures.named(Objects.toString(
                        image.owner().data().header().features().text(Feature.ARCH), ""));
    }

    private static @Nullable Isa isaOf(FunctionCode function) {
        Architecture arch = architectureOf(function.image());
        Isa isa = arch == null ? null : arch.isa();
        Binary binary = function.image().names().code();
        Set<String> traced = function.image().tracedAs();
        if (function.image().names() instanceof Names.OfDump) {
            return traced.size() == 1 ? TRACED.get(traced.iterator().next()) : null;
        } else if (binary == null) {
            return isa;
        }
        long address = function.first().address();
        ElfFile debug = binary.debugFile();
        return isa == Isa.A32 && (isThumb(binary.elf(), address) || (debug != null && isThumb(debug, address)))
                ? Isa.T32
                : isa;
    }

    /** The symbol of a Thumb function has its lowest bit set. */
    private static boolean isThumb(ElfFile elf, long address) {
        for (String name : List.of(".symtab", ".dynsym")) {
            Bytes table = elf.content(name);
            for (int at = 0; table.contains(at, 16); at += 16) {
                if (table.u32(at + 4) == (address | THUMB_BIT)) {
                    return true;
                }
            }
        }
        return false;
    }
}
