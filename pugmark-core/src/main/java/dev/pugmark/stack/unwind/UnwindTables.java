package dev.pugmark.stack.unwind;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.binary.arch.FrameChain;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.arch.RuleTable;
import dev.pugmark.binary.arch.Trampoline;
import dev.pugmark.binary.cfi.CallFrameTable;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.binary.elf.Segment;
import dev.pugmark.binary.exidx.ExceptionIndex;
import dev.pugmark.binary.go.GoCalls;
import dev.pugmark.binary.go.GoFunction;
import dev.pugmark.binary.go.GoRules;
import dev.pugmark.binary.sframe.SFrameTable;
import dev.pugmark.stack.code.CodeReader;
import dev.pugmark.stack.code.CodeRule;
import dev.pugmark.stack.code.ControlFlow;
import it.unimi.dsi.fastutil.longs.LongArraySet;
import it.unimi.dsi.fastutil.longs.LongList;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * All that one binary says about unwinding, by link-time address. Lazy, and safe for use by many threads. The look-ups
 * throw {@link DamagedInputException} where a table is damaged.
 */
public final class UnwindTables {
    /** How far start-up code without a symbol is taken to reach past the entry point. */
    private static final int ENTRY_CODE_SIZE = 64;

    private static final int MOST_CALLEES = 32;
    private static final Set<String> THREAD_STARTERS = Set.of("start_thread", "__libc_start_call_main");

    private final ElfFile code;
    private final @Nullable Architecture arch;
    private final FunctionExtents functions;
    private final LazyTable sframe;
    private final LazyTable go;
    private final List<LazyTable> cfi;
    private final LazyTable exceptionIndex;
    private final LazyTable[] ruleTables;
    private final @Nullable Section pltGot;
    private volatile @Nullable Text text;
    private @Nullable CodeReader reader;
    private @Nullable ControlFlow flow;
    private @Nullable GoCalls goCalls;
    private final Map<Long, LongSet> callees = new ConcurrentHashMap<>();

    private record Text(long address, Bytes bytes) {}

    /** The debug file is asked for only if the binary itself has no call frame information for some address. */
    public UnwindTables(
            ElfFile code,
            Supplier<@Nullable ElfFile> debugFile,
            FunctionExtents functions,
            Consumer<Finding> warnings) {
        this.code = code;
        this.arch = Architectures.forUnwinding(code);
        this.functions = functions;
        String name = code.file().name();
        sframe = new LazyTable(() -> SFrameTable.of(code, arch()), name, ".sframe", warnings);
        go = new LazyTable(() -> GoRules.of(code, arch()), name, ".gopclntab", warnings);
        cfi = List.of(
                new LazyTable(() -> CallFrameTable.ehFrame(code, arch()), name, ".eh_frame", warnings),
                new LazyTable(() -> debugFrame(debugFile), name, ".debug_frame", warnings));
        exceptionIndex = new LazyTable(() -> ExceptionIndex.of(code, arch()), name, ".ARM.exidx", warnings);
        ruleTables = new LazyTable[] {go, cfi.getFirst(), cfi.getLast(), exceptionIndex};
        pltGot = code.section(".plt.got");
    }

    private @Nullable RuleTable debugFrame(Supplier<@Nullable ElfFile> debugFile) {
        ElfFile holder = code.sectionWithContent(".debug_frame") != null ? code : debugFile.get();
        return holder == null ? null : CallFrameTable.debugFrame(holder, arch());
    }

    /** Null for a binary that cannot be unwound; the other methods must not be called then. */
    public @Nullable Architecture architecture() {
        return arch;
    }

    public @Nullable RuleTable sframeTable() {
        return sframe.table();
    }

    public @Nullable RuleTable ehFrameTable() {
        return cfi.getFirst().table();
    }

    public @Nullable RuleTable debugFrameTable() {
        return cfi.getLast().table();
    }

    public @Nullable RuleTable exceptionIndex() {
        return exceptionIndex.table();
    }

    @Nullable
    GoRules goRules() {
        return (GoRules) go.table();
    }

    @Nullable
    GoFunction goFunctionAt(long address) {
        GoRules rules = goRules();
        return rules == null ? null : rules.table().functionAt(address);
    }

    /** Only for a Go program. */
    synchronized GoCalls goCalls() {
        if (goCalls == null) {
            goCalls = new GoCalls(code, requireNonNull(goRules()).table());
        }
        return goCalls;
    }

    /** The SFrame rule, except in {@code .plt.got}, which GNU ld 2.45 and 2.46 describe wrongly. */
    @Nullable
    Rule sframeRule(long address) {
        return pltGot != null && pltGot.contains(address) ? null : sframe.ruleAt(address);
    }

    public @Nullable Rule cfiRule(long address) {
        DamagedInputException damage = null;
        for (LazyTable table : ruleTables) {
            try {
                Rule rule = table.ruleAt(address);
                if (rule != null) {
                    return rule;
                }
            } catch (DamagedInputException e) {
                damage = damage != null ? damage : e;
            }
        }
        if (damage != null) {
            throw damage;
        }
        return null;
    }

    /** Whether the tables may be wrong here unless a call is under way. Go's own is right at every instruction. */
    boolean holdOnlyAtCalls(long address) {
        return arch().tablesHoldOnlyAtCalls() && go.ruleAt(address) == null;
    }

    /** See {@link CodeReader#ruleAlongPath}. */
    public @Nullable CodeRule pathRule(long address, boolean isInCall) {
        return reader().ruleAlongPath(
                        address,
                        isInCall,
                        functions.startOf(address),
                        functions.endOf(address),
                        () -> flow().references());
    }

    public @Nullable CodeRule codeRule(long address) {
        for (Section section : code.sections()) {
            if (section.isExecutable() && section.contains(address) && isPlt(section.name())) {
                return reader().ruleInPlt(address, section);
            }
        }
        return reader().ruleAt(address, functions.startOf(address), functions.endOf(address));
    }

    private static boolean isPlt(String sectionName) {
        return sectionName.startsWith(".plt") || sectionName.equals(".iplt");
    }

    /** The rule of a signal frame or of a thread's outermost one, if this is exactly an instruction of its trampoline. */
    public @Nullable Rule trampolineRule(long address) {
        Text around = textAround(address);
        if (around == null) {
            return null;
        }
        List<Trampoline> trampolines = arch().trampolines();
        for (int i = 0; i < trampolines.size(); i++) {
            Trampoline trampoline = trampolines.get(i);
            if (trampoline.matches(around.bytes, (int) (address - around.address) - trampoline.position())) {
                return trampoline.rule();
            }
        }
        return null;
    }

    public FrameChain chain() {
        return reader().chain();
    }

    boolean followsCall(long address) {
        return reader().followsCall(address);
    }

    /** Whether a return address is a function's start that no call precedes, as {@code makecontext} gives a fiber. */
    boolean isPlanted(long returnAddress) {
        return returnAddress % 16 == 0
                && ehFrameTable() instanceof CallFrameTable table
                && table.entryStart(returnAddress) == returnAddress
                && !followsCall(returnAddress);
    }

    /** Whether this is the code that the kernel starts the process at. */
    boolean isEntryCode(long address) {
        long start = functions.startOf(address);
        if (start < 0 && code.entry() != 0 && arch != null && hasEntryRow(address)) {
            return true;
        }
        long entry = code.entry() & ~(arch == null ? 0 : arch.modeBits());
        return entry != 0
                && (start == entry || (start < 0 && Long.compareUnsigned(address - entry, ENTRY_CODE_SIZE) < 0));
    }

    private boolean hasEntryRow(long address) {
        try {
            return functionStart(address) == code.entry();
        } catch (DamagedInputException e) {
            return false;
        }
    }

    /** Whether this is the C library's function that calls {@code main} or a thread's start routine. */
    boolean startsThread(long address) {
        String name = functions.nameAt(address);
        if (name != null) {
            return THREAD_STARTERS.contains(name);
        }
        // A stripped glibc does not name them, but they are its only functions that call _setjmp.
        long start = ehFrameTable() instanceof CallFrameTable table ? table.entryStart(address) : -1;
        return start >= 0 && reader().calls(start, address, target -> "_setjmp".equals(functions.nameAt(target)));
    }

    /** By its symbol, or else its call frame information; -1 if neither knows. */
    long functionStart(long address) {
        long start = functions.startOf(address);
        return start < 0 && ehFrameTable() instanceof CallFrameTable table ? table.entryStart(address) : start;
    }

    private long functionEnd(long address) {
        long end = functions.endOf(address);
        return end < 0 && ehFrameTable() instanceof CallFrameTable table ? table.entryEnd(address) : end;
    }

    /**
     * The functions that can return from a call: its target, and those that this jumps to. {@link ControlFlow#INDIRECT}
     * stands for any, as after a stub.
     */
    LongSet calleesOf(long target) {
        LongSet known = callees.get(target);
        if (known == null) {
            known = new LongArraySet();
            addCallees(target, known);
            callees.put(target, known);
        }
        return known;
    }

    private void addCallees(long target, LongSet found) {
        long start = target == ControlFlow.INDIRECT || found.size() >= MOST_CALLEES ? -1 : functionStart(target);
        long end = start < 0 ? -1 : functionEnd(target);
        if (end <= start) {
            found.add(ControlFlow.INDIRECT);
        } else if (found.add(start)) {
            flow().jumpsOut(start, end).forEach((long next) -> addCallees(next, found));
        }
    }

    /** The addresses after those calls of a function from which another than their target can return. */
    LongList openCallsIn(long function) {
        return flow().returnsIn(
                        function,
                        functionEnd(function),
                        target -> !calleesOf(target).equals(LongSet.of(target)) || target == ControlFlow.INDIRECT);
    }

    synchronized ControlFlow flow() {
        if (flow == null) {
            flow = new ControlFlow(code);
        }
        return flow;
    }

    private @Nullable Text textAround(long address) {
        Text last = text;
        if (last != null && last.bytes.contains(address - last.address, 1)) {
            return last;
        }
        for (Segment segment : code.segments()) {
            if (segment.holds(address)) {
                Text found = new Text(segment.address(), code.content(segment));
                text = found;
                return found;
            }
        }
        return null;
    }

    private synchronized CodeReader reader() {
        if (reader == null) {
            reader = new CodeReader(code, arch(), functions::startOf);
        }
        return reader;
    }

    private Architecture arch() {
        return requireNonNull(arch);
    }
}
