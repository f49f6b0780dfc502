package dev.pugmark.binary.arch;

import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A processor, its calling convention and its Linux ABI, as data that {@link Architectures} fills in once. Registers have their DWARF numbers, except that the few with
 * numbers above 63 are moved down, so that a set of registers fits in a {@code long}.
 */
public final class Architecture {
    public static final int NO_REGISTER = -2;

    /**
     * The table of stubs through which a binary calls into libraries.
     *
     * @param relativeRelocation the type of those relocations that are never behind a stub
     * @param orderedStubSize the size of a stub where they follow in the order of their relocations; 0 where their code says which is which
     */
    public record Plt(int relativeRelocation, int orderedStubSize) {}

    /**
     * What the recorder needs to talk to the kernel: the numbers of three system calls, and how their arguments differ.
     *
     * @param userRegisters the registers to sample for unwinding, numbered as in {@code asm/perf_regs.h}
     * @param threeDirectionBits whether ioctl numbers have PowerPC's layout
     */
    public record SystemCalls(
            int perfEventOpen, int read, int getThreadId, long userRegisters, boolean threeDirectionBits) {}

    private final List<String> names;
    private final int elfMachine;
    private final int wordSize;
    private final Isa isa;
    private final String triple;
    ByteOrder order = ByteOrder.LITTLE_ENDIAN;
    String perfNames = "";
    Plt plt = new Plt(-1, 0);

    @Nullable
    SystemCalls systemCalls;

    private List<String> registerNames = List.of();
    int[] byDwarfNumber = {};
    int[] byPerfNumber = {};
    int programCounter = NO_REGISTER;
    int stackPointer = NO_REGISTER;
    int framePointer = NO_REGISTER;
    int linkRegister = NO_REGISTER;
    RegisterRule callerStackPointer = RegisterRule.value(RegisterRule.CFA, 0);
    List<Integer> addressWidths = List.of(64);
    long modeBits;
    boolean tablesHoldOnlyAtCalls;
    boolean kernelWalksChain = true;
    final List<FrameChain> chains = new ArrayList<>();
    final List<Trampoline> trampolines = new ArrayList<>();

    /** The first of the {@code names} is the one that is shown; one that ends in {@code *} is a prefix. */
    Architecture(String names, int elfMachine, int wordSize, Isa isa, String triple) {
        this.names = expand(names);
        this.elfMachine = elfMachine;
        this.wordSize = wordSize;
        this.isa = isa;
        this.triple = triple;
    }

    /** Gives it the registers that unwinding follows. DWARF and perf number them in this order unless told otherwise. */
    void registers(String registerList, String pc, String sp, String fp) {
        registerNames = expand(registerList);
        byDwarfNumber = numbered(registerList);
        byPerfNumber = byDwarfNumber;
        programCounter = registerNamed(pc);
        stackPointer = registerNamed(sp);
        framePointer = registerNamed(fp);
    }

    int[] numbered(String registerList) {
        List<String> listed = expand(registerList);
        int[] numbers = new int[listed.size()];
        for (int i = 0; i < numbers.length; i++) {
            numbers[i] = registerNamed(listed.get(i));
        }
        return numbers;
    }

    private static List<String> expand(String list) {
        List<String> items = new ArrayList<>();
        for (String item : list.split(" ", -1)) {
            int colon = item.indexOf(':');
            if (colon < 0) {
                items.add(item);
                continue;
            }
            int digits = colon;
            while (Character.isDigit(item.charAt(digits - 1))) {
                digits--;
            }
            int last = Integer.parseInt(item.substring(colon + 1));
            for (int i = Integer.parseInt(item.substring(digits, colon)); i <= last; i++) {
                items.add(item.substring(0, digits).concat(Integer.toString(i)));
            }
        }
        return items;
    }

    boolean isNamed(String name) {
        String last = names.getLast();
        return names.contains(name) || (last.endsWith("*") && name.regionMatches(0, last, 0, last.length() - 1));
    }

    public String name() {
        return names.getFirst();
    }

    public int elfMachine() {
        return elfMachine;
    }

    /** The bytes of a pointer. */
    public int wordSize() {
        return wordSize;
    }

    public Isa isa() {
        return isa;
    }

    /** The byte order of the variant with this name, such as {@code ppc64le}. */
    public ByteOrder orderOf(String name) {
        return name.endsWith("le") || name.endsWith("el") ? ByteOrder.LITTLE_ENDIAN : order;
    }

    /** What the names of cross tools start with, for code in this byte order. */
    public String triple(ByteOrder ofCode) {
        return ofCode == order ? triple : triple.replace("-linux", "le-linux");
    }

    /** What perf calls the bits of a mask of sampled registers. */
    public List<String> perfRegisterNames() {
        return perfNames.isEmpty() ? List.of() : expand(perfNames);
    }

    public Plt plt() {
        return plt;
    }

    /** Null where nothing can be counted or recorded. */
    public @Nullable SystemCalls systemCalls() {
        return systemCalls;
    }

    /** Whether its stacks are unwound. If not, it has none of the registers and frames below. */
    public boolean isUnwound() {
        return !chains.isEmpty();
    }

    public int registerCount() {
        return registerNames.size();
    }

    public String registerName(int register) {
        return registerNames.get(register);
    }

    /** The register with this name, or {@link #NO_REGISTER}. */
    public int registerNamed(String registerName) {
        int register = registerNames.indexOf(registerName);
        return register < 0 ? NO_REGISTER : register;
    }

    /** The register with this DWARF number, or {@link #NO_REGISTER} for one that no sample holds. */
    public int register(long dwarfNumber) {
        return dwarfNumber >= 0 && dwarfNumber < byDwarfNumber.length ? byDwarfNumber[(int) dwarfNumber] : NO_REGISTER;
    }

    /** The register for a bit of {@code sample_regs_user}, or {@link #NO_REGISTER}. */
    public int sampledRegister(int bit) {
        return bit < byPerfNumber.length ? byPerfNumber[bit] : NO_REGISTER;
    }

    public int programCounter() {
        return programCounter;
    }

    public int stackPointer() {
        return stackPointer;
    }

    public int framePointer() {
        return framePointer;
    }

    /** The register that a call puts the return address in, or {@link #NO_REGISTER} where it pushes it. */
    public int linkRegister() {
        return linkRegister;
    }

    /** The caller's stack pointer in terms of the CFA. */
    public RegisterRule callerStackPointer() {
        return callerStackPointer;
    }

    /** How far the CFA lies above the stack pointer at a function's first instruction. */
    public long cfaAtEntry() {
        return (linkRegister == NO_REGISTER ? wordSize : 0) - callerStackPointer.offset();
    }

    /** The widths that user addresses can have, likeliest first. A signature may fill the bits above. */
    public List<Integer> addressWidths() {
        return addressWidths;
    }

    /** The low bits of a return address that choose an instruction set, and are no part of the address. */
    public long modeBits() {
        return modeBits;
    }

    /** Whether its usual tables leave out prologues or epilogues, so that the code is the better witness between calls. */
    public boolean tablesHoldOnlyAtCalls() {
        return tablesHoldOnlyAtCalls;
    }

    /** Whether the call chains that the kernel records follow {@link #chains}. */
    public boolean kernelWalksChain() {
        return kernelWalksChain;
    }

    /** The layouts of the frame chain, the usual one first. */
    public List<FrameChain> chains() {
        return chains;
    }

    public List<Trampoline> trampolines() {
        return trampolines;
    }

    @Override
    public String toString() {
        return name();
    }
}
