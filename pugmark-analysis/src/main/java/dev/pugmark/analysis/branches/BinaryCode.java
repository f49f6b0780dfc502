package dev.pugmark.analysis.branches;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.binary.arch.Isa;
import dev.pugmark.machine.image.Binary;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Location;
import dev.pugmark.trace.flow.ArmBlocks;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.BlockReader;
import dev.pugmark.trace.flow.Code;
import dev.pugmark.trace.flow.X86Blocks;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** The instructions of a program or library for x86 or arm64, by their offsets in the file. */
public final class BinaryCode {
    /** Fewer samples inside instructions than this can be in data that lies among the code. */
    private static final int FEW_MISFITS = 4;

    private final Image image;
    private final Code code;
    private final BlockReader reader;

    private BinaryCode(Image image, Code code, BlockReader reader) {
        this.image = image;
        this.code = code;
        this.reader = reader;
    }

    /** Null without the file, for another instruction set, and for a kernel, whose file is not what it runs. */
    public static @Nullable BinaryCode of(Image image) {
        Binary binary = image.kind() == Image.Kind.USER ? image.names().code() : null;
        Architecture arch = binary == null || binary.elf().isDebugOnly() ? null : Architectures.of(binary.elf());
        if (binary == null || arch == null) {
            return null;
        }
        BlockReader reader = arch.isa() == Isa.X86_64
                ? X86Blocks.BITS_64
                : arch.isa() == Isa.X86_32 ? X86Blocks.BITS_32 : arch.isa() == Isa.A64 ? ArmBlocks.A64 : null;
        MappedFile file = binary.elf().file();
        Bytes bytes = file.slice(0, Math.min(file.size(), Integer.MAX_VALUE - 8), ByteOrder.LITTLE_ENDIAN);
        return reader == null ? null : new BinaryCode(image, Code.of(0, bytes.length(), bytes, image, 0), reader);
    }

    /** The instructions from an offset up to a branch; null if none starts there. */
    public @Nullable Block blockAt(long offset) {
        return code.blockAt(offset, reader);
    }

    /**
     * Whether samples can have fallen at these offsets, which are in order. A sample is at the start of an instruction,
     * and in another build for x86 about two thirds are not.
     */
    boolean fits(long[] offsets) {
        int judged = 0;
        int misfits = 0;
        long function = -1;
        Block block = null;
        for (long offset : offsets) {
            Location location = image.locate(offset);
            if (location.symbol() == null) {
                continue;
            } else if (function != offset - location.offsetInSymbol()) {
                function = offset - location.offsetInSymbol();
                block = blockAt(function);
            }
            while (block != null && block.end <= offset) {
                block = block.following();
            }
            if (block != null) {
                judged++;
                misfits += block.indexOf(offset) < 0 ? 1 : 0;
            }
        }
        return misfits < FEW_MISFITS || 4 * misfits < judged;
    }

    /** Null if these instructions can run one after the other. */
    CountedCode.@Nullable Fault faultOf(long first, long last) {
        Block block = blockAt(first);
        for (; block != null && block.end <= last; block = block.following()) {
            // What the kernel does for a system call is not in the branch stack of a program.
            boolean canPass = switch (block.kind) {
                case NONE, CONDITIONAL, FAR_CALL -> true;
                case CALL -> !block.isNearCall();
                default -> false;
            };
            if (!canPass) {
                return CountedCode.Fault.CROSSES_BRANCH;
            }
        }
        return block == null || block.indexOf(last) < 0 ? CountedCode.Fault.NO_INSTRUCTION : null;
    }
}
