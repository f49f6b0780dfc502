package dev.pugmark.trace.patch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.base.bytes.Bytes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Since Linux 6.12 each security hook is a row of static calls with a key for each, which the enabled modules fill in their order. */
public final class SecurityHooks {
    private static final int HOOK_SIZE = 24;
    private static final int SLOT_SIZE = 32;
    private static final Set<String> EXCLUSIVE = Set.of("selinux", "smack", "apparmor");

    /** A place in a row: it is called if the key is on. {@code candidates} are the functions of all modules for the hook. */
    public record Slot(long call, long key, long expected, List<Long> candidates) {}

    private record Hook(String module, long function) {}

    private SecurityHooks() {}

    /** {@code order} is the boot option lsm=, or empty for the kernel's own list. A slot that is expected to be empty has 0. */
    public static List<Slot> slots(KernelFile file, String order) {
        Map<Long, List<Hook>> rows = readRows(file);
        List<String> enabled = rows.isEmpty() ? List.of() : enabled(order.isEmpty() ? builtInOrder(file) : order);
        List<Slot> slots = new ArrayList<>();
        rows.forEach((row, hooks) -> {
            List<Hook> used = hooks.stream()
                    .filter(hook -> enabled.contains(hook.module))
                    .sorted(Comparator.comparingInt(hook -> enabled.indexOf(hook.module)))
                    .toList();
            List<Long> candidates = hooks.stream().map(Hook::function).toList();
            for (int i = 0; i < hooks.size(); i++) {
                long slot = row + (long) SLOT_SIZE * i;
                slots.add(new Slot(
                        file.word(slot, 8),
                        file.word(slot + 24, 8),
                        i < used.size() ? used.get(i).function : 0,
                        candidates));
            }
        });
        return slots;
    }

    /** A module's hooks are an array that is named after it. Each starts with a row and a function. */
    private static Map<Long, List<Hook>> readRows(KernelFile file) {
        long table = file.addressOf("static_calls_table");
        Map<Long, String> arrays = new TreeMap<>();
        for (long address : table == 0 ? Set.<Long>of() : file.symbols().keySet()) {
            String name = file.symbols().get(address);
            if (name.endsWith("_hooks")) {
                arrays.put(address, name.substring(0, name.indexOf('_')));
            }
        }
        Map<Long, List<Hook>> rows = new TreeMap<>();
        arrays.forEach((array, module) -> {
            for (long at = array;
                    (at == array || !arrays.containsKey(at))
                            && ((file.word(at, 8) - table) >>> 20) == 0
                            && file.isText(file.word(at + 8, 8));
                    at += HOOK_SIZE) {
                rows.computeIfAbsent(file.word(at, 8), _ -> new ArrayList<>())
                        .add(new Hook(module, file.word(at + 8, 8)));
            }
        });
        return rows;
    }

    /** It has no symbol, but every distribution's names this module. */
    private static String builtInOrder(KernelFile file) {
        Bytes data = file.elf.content(".rodata");
        int start = data.find("yama,".getBytes(UTF_8), 0);
        while (start > 0 && data.u8(start - 1) != 0) {
            start--;
        }
        return start < 0 ? "" : data.string(start);
    }

    private static List<String> enabled(String order) {
        List<String> enabled = new ArrayList<>(List.of("capability"));
        for (String module : order.split(",", -1)) {
            if (!EXCLUSIVE.contains(module) || Collections.disjoint(enabled, EXCLUSIVE)) {
                enabled.add(module);
            }
        }
        enabled.addAll(List.of("ima", "evm"));
        return enabled;
    }
}
