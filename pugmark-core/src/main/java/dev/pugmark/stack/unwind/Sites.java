package dev.pugmark.stack.unwind;

import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.FrameChain;
import dev.pugmark.binary.arch.RegisterRule;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.stack.code.CodeRule;
import dev.pugmark.stack.code.ControlFlow;
import dev.pugmark.stack.code.FramelessCode;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Chooses the source of the rule for each address, and remembers the choice. One for each thread. */
final class Sites {
    private static final int CACHE_BITS = 17;
    private static final long GENERATED_CODE_NANOS = 100_000_000;

    private final Architecture arch;
    private final Set<UnwindMethod> methods;
    private final FrameChain usualChain;
    private final UnwindMethod chainMethod;
    private final @Nullable Site[] cache = new Site[1 << CACHE_BITS];

    /** Set while a runtime walks its own code, which then need not be read here. */
    boolean leavesGeneratedCode;

    Sites(Architecture arch, Set<UnwindMethod> methods) {
        this.arch = arch;
        this.methods = EnumSet.noneOf(UnwindMethod.class);
        this.methods.addAll(methods);
        this.methods.remove(UnwindMethod.SIGNAL);
        usualChain = arch.chains().getFirst();
        chainMethod = UnwindMethod.following(usualChain);
    }

    @SuppressWarnings("ReferenceEquality") // a code map is known by its identity
    Site at(CodeMap code, long address, boolean isReturn) {
        int index = (int) ((address * 0x9e3779b97f4a7c15L) >>> (64 - CACHE_BITS));
        Site site = cache[index];
        if (site == null
                || site.address != address
                || site.code != code
                || site.isReturn != isReturn
                || (site.expiry != 0 && System.nanoTime() - site.expiry > 0)) {
            site = new Site(code, address, isReturn);
            choose(site, null);
            cache[index] = site;
        }
        return site;
    }

    /** The next source after the one that this site uses. */
    Site fallback(Site failed) {
        if (failed.fallback == null) {
            failed.fallback = new Site(failed.code, failed.address, failed.isReturn);
            if (failed.source != Site.Source.CHAIN && failed.method != UnwindMethod.SIGNAL) {
                choose(failed.fallback, failed);
            }
        }
        return failed.fallback;
    }

    /** False if the code shows that the address is no return address. */
    boolean canBeReturnedTo(Site site) {
        if (site.canBeReturnedTo == null) {
            CodeRegion region = site.code.regionAt(site.instruction());
            UnwindTables tables = region == null ? null : region.tables();
            try {
                site.canBeReturnedTo = region == null
                        || tables == null
                        || tables.architecture() != arch
                        || site.method == UnwindMethod.SIGNAL
                        || tables.followsCall(region.linkAddress(site.instruction()) + 1);
            } catch (DamagedInputException e) {
                site.canBeReturnedTo = false;
            }
        }
        return site.canBeReturnedTo;
    }

    boolean startsThread(Site site) {
        if (site.startsThread == null) {
            CodeRegion region = site.code.regionAt(site.instruction());
            UnwindTables tables = region == null ? null : region.tables();
            try {
                site.startsThread = region != null
                        && tables != null
                        && tables.architecture() == arch
                        && tables.startsThread(region.linkAddress(site.instruction()));
            } catch (DamagedInputException e) {
                site.startsThread = false;
            }
        }
        return site.startsThread;
    }

    boolean isEntryCode(Site site) {
        CodeRegion region = site.code.regionAt(site.instruction());
        UnwindTables tables = region == null ? null : region.tables();
        return region != null && tables != null && tables.isEntryCode(region.linkAddress(site.instruction()));
    }

    /** Null where the code is not at hand, or not of a kind whose flow we follow. */
    @Nullable
    Surroundings surroundings(Site site) {
        if (site.surroundings == null && ControlFlow.reads(arch)) {
            CodeRegion region = site.code.regionAt(site.instruction());
            UnwindTables tables = region == null ? null : region.tables();
            try {
                if (region != null && tables != null && tables.architecture() == arch) {
                    site.surroundings = new Surroundings(this, site, tables, region.linkAddress(site.instruction()));
                }
            } catch (DamagedInputException e) {
                return null;
            }
        }
        return site.surroundings;
    }

    private void choose(Site site, @Nullable Site failed) {
        CodeRegion region = site.code.regionAt(site.instruction());
        UnwindTables tables = region == null ? null : region.tables();
        site.isGenerated = region != null && region.isGenerated();
        if (region == null) {
            site.source = Site.Source.UNMAPPED;
        } else if (tables == null) {
            Rule given = failed == null && methods.contains(UnwindMethod.CFI)
                    ? region.generatedRule(site.instruction(), arch)
                    : null;
            Rule read = given == null && failed == null && !leavesGeneratedCode && methods.contains(UnwindMethod.CODE)
                    ? FramelessCode.ruleAt(arch, region.generatedCode(site.address, site.isReturn, arch), site.isReturn)
                    : null;
            site.expiry =
                    region.isStillMade() && !leavesGeneratedCode ? (System.nanoTime() + GENERATED_CODE_NANOS) | 1 : 0;
            if (given != null) {
                useTableRule(site, given, UnwindMethod.CFI);
            } else if (read != null) {
                site.use(Site.Source.CODE, read, UnwindMethod.CODE);
            } else if (region.isGenerated() || methods.equals(EnumSet.of(chainMethod))) {
                // Without the binary nothing shows that it keeps the chain, unless the user vouches for it.
                site.isLinked = true;
                useChain(site, usualChain);
            } else {
                site.end = StackEnd.BINARY_MISSING;
            }
        } else if (tables.architecture() == arch) {
            try {
                long link = region.linkAddress(site.instruction());
                if (link != -1 && (failed != null || !useTables(site, tables, link))) {
                    useCode(site, tables, link, failed);
                }
            } catch (DamagedInputException e) {
                site.end = StackEnd.CORRUPT;
            }
        }
    }

    private boolean useTables(Site site, UnwindTables tables, long link) {
        Rule rule = tables.trampolineRule(site.isReturn ? link + 1 : link);
        UnwindMethod method = UnwindMethod.SIGNAL;
        if (rule == null && site.isReturn && methods.contains(UnwindMethod.CFI) && tables.isPlanted(link + 1)) {
            site.isPlanted = true;
            site.end = StackEnd.ROOT;
            return true;
        }
        boolean mayBeBetweenFrames =
                rule == null && !site.isReturn && methods.contains(UnwindMethod.CODE) && tables.holdOnlyAtCalls(link);
        CodeRule read = mayBeBetweenFrames ? tables.pathRule(link, false) : null;
        if (read != null) {
            site.use(Site.Source.CODE, read.rule(), UnwindMethod.CODE);
            return true;
        }
        DamagedInputException damage = null;
        if (rule == null && methods.contains(UnwindMethod.SFRAME)) {
            method = UnwindMethod.SFRAME;
            try {
                rule = tables.sframeRule(link);
            } catch (DamagedInputException e) {
                damage = e;
            }
        }
        if (rule == null && methods.contains(UnwindMethod.CFI)) {
            method = UnwindMethod.CFI;
            rule = tables.cfiRule(link);
        }
        if (rule != null) {
            useTableRule(site, rule, method);
            // As with a rule that was read from code, what it leads to must follow a call.
            site.source = mayBeBetweenFrames && site.rule != null ? Site.Source.CODE : site.source;
        } else if (damage != null) {
            throw damage;
        }
        return rule != null;
    }

    private void useTableRule(Site site, Rule rule, UnwindMethod method) {
        site.use(Site.Source.TABLE, rule, rule.isSignalFrame() ? UnwindMethod.SIGNAL : method);
        site.isLinked = chainMethod == UnwindMethod.FRAME_POINTER
                ? rule.keepsChain() || usualChain.isKeptBy(rule)
                : site.isReturn;
    }

    private void useCode(Site site, UnwindTables tables, long link, @Nullable Site failed) {
        if (failed == null && site.isReturn && tables.isEntryCode(link)) {
            site.end = StackEnd.ROOT;
            return;
        }
        boolean readsCode = methods.contains(UnwindMethod.CODE);
        CodeRule again = failed != null && readsCode && !failed.avoidsFramePointer ? tables.codeRule(link) : null;
        Rule byStackPointer = again == null ? null : again.byStackPointer();
        if (byStackPointer != null) {
            site.isLinked = true;
            site.avoidsFramePointer = true;
            site.use(Site.Source.CODE, byStackPointer, UnwindMethod.CODE);
            return;
        }
        boolean triedCode = failed != null && failed.source == Site.Source.CODE;
        CodeRule read = triedCode || !(readsCode || methods.contains(chainMethod)) ? null : tables.codeRule(link);
        if (read == null && readsCode && !triedCode) {
            read = tables.pathRule(link, site.isReturn);
        }
        if (read == null) {
            if (failed == null || failed.isLinked) {
                site.isLinked = failed != null;
                useChain(site, tables.chain());
            }
            return;
        }
        site.isLinked = read.isLinked();
        if (read.isLinked() && methods.contains(chainMethod)) {
            site.use(Site.Source.CODE, read.rule(), chainMethod);
        } else if (readsCode) {
            site.use(Site.Source.CODE, read.rule(), UnwindMethod.CODE);
        } else if (!site.isReturn && leavesChainAlone(read.rule())) {
            // Only the chain was asked for: as in the kernel's walk, a function without a frame hides its caller.
            useChain(site, tables.chain());
        }
    }

    /** False where following the chain would read a word that the function has not put there. */
    private boolean leavesChainAlone(Rule rule) {
        return chainMethod == UnwindMethod.FRAME_POINTER
                ? rule.framePointer().equals(RegisterRule.UNCHANGED)
                : rule.returnAddress().kind() == RegisterRule.Kind.SAVED
                        || rule.cfa().equals(RegisterRule.value(arch.stackPointer(), arch.cfaAtEntry()));
    }

    private void useChain(Site site, FrameChain chain) {
        if (methods.contains(chainMethod)) {
            site.use(Site.Source.CHAIN, chain.rule(), chainMethod);
        }
    }
}
