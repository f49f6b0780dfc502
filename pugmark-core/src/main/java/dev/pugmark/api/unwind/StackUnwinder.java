package dev.pugmark.api.unwind;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.stack.unwind.CodeMap;
import dev.pugmark.stack.unwind.StackEnd;
import dev.pugmark.stack.unwind.UnwindMethod;
import dev.pugmark.stack.unwind.Unwinder;
import dev.pugmark.stack.unwind.UnwoundStack;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Unwinds stack copies of one process, from x86-64, i386, arm64, 32-bit Arm, s390x or ppc64, on any host. Calls from several threads
 * take turns; give each thread its own unwinder for speed.
 *
 * {@snippet :
 * StackUnwinder unwinder = StackUnwinder.builder("x86_64")
 *         .map(0x555555555000L, 0x555555556000L, 0x1000, Path.of("/usr/bin/xz"))
 *         .build();
 * CallStack stack = unwinder.unwind(Map.of("rip", ip, "rsp", sp, "rbp", bp), stackBytes);
 * }
 */
public final class StackUnwinder {
    private final Architecture arch;
    private final ByteOrder order;
    private final CodeMap code;
    private final Unwinder unwinder;
    private final UnwoundStack unwound = new UnwoundStack();
    private ByteBuffer sample = ByteBuffer.allocateDirect(0);

    private StackUnwinder(Builder builder) {
        arch = builder.arch;
        order = builder.order;
        code = new FileMappings(builder.mappings, builder.warnings);
        unwinder = new Unwinder(arch, builder.methods);
    }

    /**
     * Starts to describe a process.
     *
     * @param architecture as {@code uname -m} prints it: x86_64, i686, aarch64, armv7l, s390x, ppc64le or ppc64
     * @return a builder with no mappings
     * @throws IllegalArgumentException for any other
     */
    public static Builder builder(String architecture) {
        return new Builder(architecture);
    }

    /**
     * Unwinds one stack. Damaged stacks and binaries end the result with a reason; they never throw.
     *
     * @param registers by name: {@code rip rsp rbp rax} and so on for x86-64; {@code pc sp x0} to {@code x30} for arm64;
     *     {@code pc r0} to {@code r15} and {@code f0} to {@code f15} for s390x; {@code nip lr ctr r0} to {@code r31} for
     *     ppc64; {@code eip esp ebp eax} and so on for i386; {@code pc sp lr r0} to {@code r12} for 32-bit Arm. The instruction, stack and frame pointers and the link register are enough for nearly all code.
     * @param stack the memory from the stack pointer upward
     * @return the frames, and why they end
     * @throws IllegalArgumentException for a name that is not one of these
     */
    public synchronized CallStack unwind(Map<String, Long> registers, byte[] stack) {
        for (String name : registers.keySet()) {
            if (arch.registerNamed(name) == Architecture.NO_REGISTER) {
                throw new IllegalArgumentException(arch.name() + " has no register '" + name + "'");
            }
        }
        int size = Math.addExact(Long.BYTES * Long.SIZE, stack.length);
        if (sample.capacity() < size) {
            sample = ByteBuffer.allocateDirect(size).order(order);
        }
        long mask = putRegisters(registers);
        int stackAt = sample.position();
        Bytes bytes = Bytes.of(sample.put(stack), order, "the stack copy", 0);
        StackEnd end = unwinder.unwind(mask, bytes, 0, stackAt, stack.length, code, unwound);
        end = unwinder.finish(end, code, null, unwound);
        List<StackFrame> frames = new ArrayList<>();
        for (int i = 0; i < unwound.size(); i++) {
            StackFrame.Method method =
                    StackFrame.Method.valueOf(unwound.method(i).name());
            frames.add(new StackFrame(unwound.address(i), unwound.isReturnAddress(i), method));
        }
        return new CallStack(frames, CallStack.End.valueOf(end.name()));
    }

    /** Lays the registers out as a perf sample does, and returns their mask. */
    private long putRegisters(Map<String, Long> registers) {
        sample.clear();
        long mask = 0;
        for (int bit = 0; bit < Long.SIZE; bit++) {
            int register = arch.sampledRegister(bit);
            Long value = register == Architecture.NO_REGISTER ? null : registers.get(arch.registerName(register));
            if (value != null) {
                sample.putLong(value);
                mask |= 1L << bit;
            }
        }
        return mask;
    }

    /** Collects a process's executable mappings. Where two overlap, the later one counts. */
    public static final class Builder {
        private final Architecture arch;
        private final ByteOrder order;
        private final List<FileMappings.Mapping> mappings = new ArrayList<>();
        private Set<UnwindMethod> methods = UnwindMethod.all();
        private Consumer<Finding> warnings = _ -> {};

        private Builder(String architecture) {
            Architecture known = Architectures.named(architecture);
            if (known == null || !known.isUnwound()) {
                throw new IllegalArgumentException("cannot unwind '" + architecture
                        + "'; choose from x86_64, i686, aarch64, armv7l, s390x, ppc64le, ppc64");
            }
            arch = known;
            order = known.orderOf(architecture);
        }

        /**
         * Adds a mapping of an ELF file, as a line of {@code /proc/PID/maps} gives it. The file is opened when a frame
         * first falls in it, and must be the one that was mapped.
         *
         * @param start the first address
         * @param end the address after the last
         * @param fileOffset where {@code start} lies in the file
         * @param file the file, on this machine
         * @return this builder
         */
        public Builder map(long start, long end, long fileOffset, Path file) {
            return add(new FileMappings.Mapping(start, end, fileOffset, requireNonNull(file)));
        }

        /**
         * Adds code that was made at run time. It is walked by frame pointer or back chain.
         *
         * @param start the first address
         * @param end the address after the last
         * @return this builder
         */
        public Builder mapGeneratedCode(long start, long end) {
            return add(new FileMappings.Mapping(start, end, 0, null));
        }

        /**
         * Allows only these methods. By default all are; signal frames are always passed.
         *
         * @param allowed the methods to try
         * @return this builder
         */
        public Builder methods(Set<StackFrame.Method> allowed) {
            methods = EnumSet.noneOf(UnwindMethod.class);
            for (StackFrame.Method method : allowed) {
                methods.add(UnwindMethod.valueOf(method.name()));
            }
            return this;
        }

        /**
         * Receives one message for each file that cannot be read, and each table that is damaged or too new.
         *
         * @param listener receives the messages, whose wording may change
         * @return this builder
         */
        public Builder onRemark(Consumer<String> listener) {
            requireNonNull(listener);
            warnings = finding -> listener.accept(finding.line());
            return this;
        }

        /** {@return an unwinder for the mappings added so far} */
        public StackUnwinder build() {
            return new StackUnwinder(this);
        }

        private Builder add(FileMappings.Mapping mapping) {
            if (Long.compareUnsigned(mapping.start(), mapping.end()) >= 0) {
                throw new IllegalArgumentException("a mapping must end after it starts");
            }
            mappings.add(mapping);
            return this;
        }
    }
}
