package dev.pugmark.binary.dwarf;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The first line with code of each function that a unit inlines. With line tables only, a function's entry has nothing
 * but a short name such as {@code next}, so only this tells it from its namesakes.
 */
final class FirstLines {
    private final Unit unit;
    private final Map<Integer, SourcePosition> byDeclaration = new HashMap<>();

    FirstLines(Unit unit, LineTable lines) {
        this.unit = unit;
        for (int offset : unit.tree().childrenOf(unit.rootOffset)) {
            Die function = new Die(unit, offset);
            if (function.tag != Tag.SUBPROGRAM) {
                continue;
            }
            InlineTree tree = new InlineTree(unit, offset);
            for (Scope scope : tree.scopes()) {
                if (scope.caller != null) {
                    note(scope.caller, new SourcePosition(null, lines.path(scope.callFile), scope.callLine));
                }
            }
            tree.forEachStart(address -> note(tree.scopeAt(address), lines.at(address)));
        }
    }

    /** As {@code " (range.rs:772)"}, to follow the name; empty if it has no line. */
    String of(Scope scope) {
        SourcePosition first = byDeclaration.get(scope.declarationOffset(unit));
        String path = first == null ? null : first.file();
        return first == null || path == null
                ? ""
                : " (" + path.substring(path.lastIndexOf('/') + 1) + ":" + first.line() + ")";
    }

    private void note(Scope scope, @Nullable SourcePosition place) {
        if (scope.caller != null && place != null && place.file() != null && place.line() > 0) {
            byDeclaration.merge(
                    scope.declarationOffset(unit), place, (one, other) -> one.line() <= other.line() ? one : other);
        }
    }
}
