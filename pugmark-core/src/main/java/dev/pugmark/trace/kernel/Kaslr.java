package dev.pugmark.trace.kernel;

import dev.pugmark.machine.image.Kernel;
import dev.pugmark.machine.image.Vmlinux;
import dev.pugmark.trace.pt.PacketEvents;
import dev.pugmark.trace.pt.PtStream;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;

/** Finds how far a kernel was moved from the addresses in a trace alone. It moves in steps of 2 MiB, which keeps the lower bits. */
public final class Kaslr {
    /** x86-64 kernels stay in the top 2 GiB, and modules in the upper half of that. */
    private static final long LOWEST = 0xffffffff80000000L;

    private static final long MODULES = 0xffffffffc0000000L;
    private static final int ENOUGH_ADDRESSES = 2000;
    private static final int MOST_STRETCHES = 4096;
    private static final int WEIGHT_OF_AN_ENTRY_POINT = 8;

    private Kaslr() {}

    /** {@code symbols} gives the names of functions, each with its link address. Empty if no offset stands out. */
    public static OptionalLong find(PtStream stream, Consumer<ObjLongConsumer<String>> symbols) {
        return find(Stretch.of(List.of(stream)), symbols);
    }

    /** Where nothing states the kernel's offset, the trace must give it. */
    static Kernel.Slide locate(Kernel kernel, List<Stretch> stretches) {
        Vmlinux vmlinux = kernel.vmlinux();
        if (vmlinux != null && kernel.slide().equals(Kernel.Slide.UNKNOWN)) {
            find(stretches, vmlinux::forEachSymbol)
                    .ifPresent(offset -> kernel.useSlide(new Kernel.Slide(offset, "the entry points in the trace")));
        }
        return kernel.slide();
    }

    static OptionalLong find(List<Stretch> stretches, Consumer<ObjLongConsumer<String>> symbols) {
        Long2ObjectOpenHashMap<List<Long>> byLowBits = new Long2ObjectOpenHashMap<>();
        for (long target : targets(stretches, ENOUGH_ADDRESSES)) {
            byLowBits
                    .computeIfAbsent(target & (Kernel.KASLR_STEP - 1), _ -> new ArrayList<>())
                    .add(target);
        }
        Map<Long, Integer> votes = new HashMap<>();
        symbols.accept((name, address) -> {
            for (long target : byLowBits.getOrDefault(address & (Kernel.KASLR_STEP - 1), List.of())) {
                if (address < 0 && target >= address) {
                    votes.merge(target - address, isEntryPoint(name) ? WEIGHT_OF_AN_ENTRY_POINT : 1, Integer::sum);
                }
            }
        });
        List<Map.Entry<Long, Integer>> ranked = new ArrayList<>(votes.entrySet());
        ranked.sort(Map.Entry.<Long, Integer>comparingByValue().reversed());
        int needed = Math.max(
                WEIGHT_OF_AN_ENTRY_POINT, ranked.size() > 1 ? 2 * ranked.get(1).getValue() : 0);
        return ranked.isEmpty() || ranked.getFirst().getValue() < needed
                ? OptionalLong.empty()
                : OptionalLong.of(ranked.getFirst().getKey());
    }

    /** Why the trace speaks against {@code --kaslr}; empty if it does not, or if that was not given. */
    static String doubt(Kernel kernel, List<Stretch> stretches) {
        OptionalLong given = kernel.hints().kaslr();
        Vmlinux vmlinux = kernel.vmlinux();
        OptionalLong found =
                given.isEmpty() || vmlinux == null ? OptionalLong.empty() : find(stretches, vmlinux::forEachSymbol);
        return found.isEmpty() || found.equals(given)
                ? ""
                : "--kaslr " + PatchListing.hex(given.getAsLong())
                        + " is probably wrong: the entry points in the trace give "
                        + PatchListing.hex(found.getAsLong()) + ". Leave the flag out";
    }

    /** Whether the trace starts to show kernel code. */
    static boolean entersKernel(List<Stretch> stretches) {
        return !targets(stretches, 1).isEmpty();
    }

    private static boolean isEntryPoint(String name) {
        return name.startsWith("entry_SYS")
                || name.startsWith("asm_exc_")
                || name.startsWith("asm_sysvec_")
                || name.equals("page_fault")
                || name.equals("apic_timer_interrupt");
    }

    private static LongOpenHashSet targets(List<Stretch> stretches, int enough) {
        LongOpenHashSet targets = new LongOpenHashSet();
        for (int i = 0; i < stretches.size() && targets.size() < enough; i += 1 + stretches.size() / MOST_STRETCHES) {
            PacketEvents events = stretches.get(i).events();
            for (int event = 0; event < events.size(); event++) {
                if (events.address(event) >= LOWEST && events.address(event) < MODULES) {
                    targets.add(events.address(event));
                }
            }
            stretches.get(i).release();
        }
        return targets;
    }
}
