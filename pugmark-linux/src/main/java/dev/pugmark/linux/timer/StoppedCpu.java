package dev.pugmark.linux.timer;

import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.linux.sys.Platform;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What ptrace's registers mean on one architecture, and how a system call is made again there. */
enum StoppedCpu {
    X86_64(27, 10, 16, 19, 4, new int[] {14, 13, 12, 7, 9, 8}, 10, 2) {
        private static final int RCX = 11;
        private static final int CALL_NUMBER = 15;
        private static final int RESTART_UNLESS_HANDLED = -514;

        // AX BX CX DX SI DI BP SP IP FLAGS CS SS DS ES FS GS R8 to R15.
        private static final int[] BY_PERF_NUMBER = {
            10, 5, 11, 12, 13, 14, 4, 19, 16, 18, 17, 20, 23, 24, 25, 26, 9, 8, 7, 6, 3, 2, 1, 0
        };

        @Override
        int wordOf(int perfRegister) {
            return perfRegister < BY_PERF_NUMBER.length ? BY_PERF_NUMBER[perfRegister] : -1;
        }

        @Override
        long callLeft(Tracer tracer, long[] registers) {
            // int 0x80 has other numbers, and leaves RCX alone.
            return registers[RCX] == registers[programCounter] ? registers[CALL_NUMBER] : -1;
        }

        @Override
        long[] calling(long[] registers, long number, long... arguments) {
            long[] again = super.calling(registers, number, arguments);
            again[CALL_NUMBER] = -1;
            return again;
        }

        @Override
        void restartUnlessHandled(Tracer tracer, long[] registers, long number) {
            long[] again = registers.clone();
            again[result] = RESTART_UNLESS_HANDLED;
            tracer.setRegisters(again);
        }
    },

    ARM64(34, 0, 32, 31, 29, new int[] {0, 1, 2, 3, 4, 5}, 8, 4) {
        private static final int SVC = 0xd4000001;
        private static final int LARGEST_SIGNAL_FRAME = 16 << 10;

        @Override
        int wordOf(int perfRegister) {
            return perfRegister <= programCounter ? perfRegister : -1;
        }

        @Override
        long callLeft(Tracer tracer, long[] registers) {
            return (int) tracer.word(registers[programCounter] - 4) == SVC && !isBackFromHandler(tracer, registers)
                    ? registers[8]
                    : -1;
        }

        @Override
        boolean isRewound(Tracer tracer, long[] registers) {
            return (int) tracer.word(registers[programCounter]) == SVC;
        }

        // The result has replaced the first.
        @Override
        long[] arguments(Tracer tracer, long[] registers) {
            long[] arguments = super.arguments(tracer, registers);
            arguments[0] = tracer.firstArgument();
            return arguments;
        }

        // Pointer authentication signs a return address in its top bits.
        @Override
        long returnAddress(long saved) {
            return saved & 0xffff_ffff_ffffL;
        }

        // If a signal's frame below the stack holds these registers, the thread's last call was sigreturn.
        private boolean isBackFromHandler(Tracer tracer, long[] registers) {
            long top = (registers[stackPointer] - 16) & -16;
            if (tracer.word(top) != registers[framePointer] || tracer.word(top + 8) != registers[framePointer + 1]) {
                return false;
            }
            long[] below = tracer.wordsBelow(top, LARGEST_SIGNAL_FRAME);
            int saved = programCounter + 1;
            return IntStream.rangeClosed(0, below.length - saved)
                    .anyMatch(at -> Arrays.equals(below, at, at + saved, registers, 0, saved));
        }

        // The kernel has already decided against a restart.
        @Override
        void restartUnlessHandled(Tracer tracer, long[] registers, long number) {
            if (tracer.signal() == 0 && !ThreadStatus.of(tracer.tid()).hasSignalToHandle()) {
                long[] arguments = arguments(tracer, registers);
                if (arguments[0] != Tracer.UNKNOWN) {
                    tracer.setRegisters(calling(registers, number, arguments));
                }
            }
        }
    };

    /** How many words the registers of a 64-bit thread take. The other numbers are indexes into those. */
    final int words;

    final int result;
    final int programCounter;
    final int stackPointer;
    final int framePointer;

    @SuppressWarnings("ImmutableEnumChecker")
    private final int[] argumentWords;

    private final int numberWord;
    private final int callSize;

    StoppedCpu(
            int words,
            int result,
            int programCounter,
            int stackPointer,
            int framePointer,
            int[] argumentWords,
            int numberWord,
            int callSize) {
        this.words = words;
        this.result = result;
        this.programCounter = programCounter;
        this.stackPointer = stackPointer;
        this.framePointer = framePointer;
        this.argumentWords = argumentWords;
        this.numberWord = numberWord;
        this.callSize = callSize;
    }

    /** Null if this machine's architecture has no description. */
    static @Nullable StoppedCpu current() {
        Architecture arch = Platform.current().architecture();
        return arch == Architectures.X86_64 ? X86_64 : arch == Architectures.ARM64 ? ARM64 : null;
    }

    /** -1 for a register that ptrace does not give. */
    abstract int wordOf(int perfRegister);

    /** The number of the system call that the thread is returning from; -1 if it was in user mode. */
    abstract long callLeft(Tracer tracer, long[] registers);

    /** Has the call made again, unless a signal's handler runs first. That makes it fail with EINTR, as it should. */
    abstract void restartUnlessHandled(Tracer tracer, long[] registers, long number);

    /** Whether the kernel has already set the thread back, to make again a call in which it was waiting. */
    boolean isRewound(Tracer tracer, long[] registers) {
        return false;
    }

    long returnAddress(long saved) {
        return saved;
    }

    /** Those of the call that the thread is returning from. */
    long[] arguments(Tracer tracer, long[] registers) {
        return Arrays.stream(argumentWords).mapToLong(word -> registers[word]).toArray();
    }

    /** The registers with which a thread that is returning from a call makes another, by the same instruction. */
    long[] calling(long[] registers, long number, long... arguments) {
        long[] again = registers.clone();
        again[programCounter] -= callSize;
        again[numberWord] = number;
        for (int i = 0; i < arguments.length; i++) {
            again[argumentWords[i]] = arguments[i];
        }
        return again;
    }
}
