package dev.pugmark.binary.jit;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Isa;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/**
 * CPython calls each function through a copy of a few instructions, which its map names but does not hold. The size of
 * the copy tells which version's they are.
 */
public final class PythonTrampolines {
    public static final String NAME_PREFIX = "py::";

    private static final String ENDBR64 = "f30f1efa";
    /** sub rsp,8; call rcx; add rsp,8; ret */
    private static final String WITHOUT_FRAME = "4883ec08ffd14883c408c3";
    /** push rbp; mov rbp,rsp; call rcx; pop rbp; ret */
    private static final String WITH_FRAME = "554889e5ffd15dc3";

    private static final List<Bytes> OF_X86 = Stream.of(
                    WITHOUT_FRAME, WITH_FRAME, ENDBR64 + WITHOUT_FRAME, ENDBR64 + WITH_FRAME)
            .map(hex -> Bytes.copyOf(HexFormat.of().parseHex(hex), ByteOrder.LITTLE_ENDIAN, "a trampoline"))
            .toList();

    private PythonTrampolines() {}

    /** The instructions from an offset on; empty if they are not known. On arm64 every version keeps a frame pointer. */
    public static Bytes codeAt(long offset, long size, Architecture arch) {
        for (Bytes known : OF_X86) {
            if (arch.isa() == Isa.X86_64 && known.length() == size && known.contains(offset, 1)) {
                return known.slice(offset);
            }
        }
        return Bytes.EMPTY;
    }
}
