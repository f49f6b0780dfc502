package dev.pugmark.binary.demangle;

import static java.util.Objects.requireNonNull;

import dev.pugmark.binary.demangle.Node.Kind;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/** What template parameters stand for at the place that is being printed. */
final class Templates {
    static final int WHOLE_PACK = -1;

    /** The arguments of a function template, and the scope in which they themselves are to be read. */
    record Scope(Node arguments, @Nullable Scope outer) {}

    @Nullable
    Scope scope;
    /** The lambda whose signature is being printed: there, parameters are the lambda's own. */
    @Nullable
    Node lambda;

    int packIndex;

    private final Budget budget;
    private final IdentityHashMap<Node, Scope> firstScopes = new IdentityHashMap<>(4);

    Templates(Budget budget) {
        this.budget = budget;
    }

    void enter(Node template) {
        if (template.kind == Kind.TEMPLATE) {
            scope = new Scope(template.second(), scope);
        }
    }

    /** Follows parameters to their arguments. It moves to the argument's scope, which the caller must undo. */
    Node resolve(Node node) {
        Node resolved = node;
        while (resolved.kind == Kind.PARAMETER && lambda == null) {
            resolved = argument(resolved);
            if (resolved.kind == Kind.PACK && packIndex != WHOLE_PACK) {
                Unreadable.unless(packIndex < resolved.parts.length);
                resolved = resolved.parts[packIndex];
            }
            scope = requireNonNull(scope).outer;
        }
        return resolved;
    }

    private Node argument(Node parameter) {
        if (scope == null || parameter.number >= scope.arguments.parts.length) {
            throw new Unreadable();
        }
        return scope.arguments.parts[parameter.number];
    }

    /** A back reference can carry {@code T&} out of the function whose T it is. Moves back to where it was first met. */
    void returnToFirstScope(Node parameter) {
        if (parameter.kind == Kind.PARAMETER && lambda == null && scope != null) {
            Scope first = firstScopes.putIfAbsent(parameter, scope);
            if (first != null && first.arguments.parts.length > parameter.number) {
                scope = first;
            }
        }
    }

    /** The first pack that a pattern mentions, apart from those in expansions of their own. */
    @Nullable
    Node packIn(Node pattern) {
        if (pattern.kind == Kind.PARAMETER) {
            Node argument = lambda == null ? argument(pattern) : pattern;
            return argument.kind == Kind.PACK ? argument : null;
        }
        if (pattern.kind == Kind.EXPANSION || pattern.kind == Kind.LAMBDA) {
            return null;
        }
        budget.enter();
        Node pack = null;
        for (int i = 0; i < pattern.parts.length && pack == null; i++) {
            pack = packIn(pattern.parts[i]);
        }
        budget.leave();
        return pack;
    }

    /** The value of {@code sizeof...}. */
    int size(Node operand) {
        if (operand.kind != Kind.PACK) {
            Node pack = packIn(operand);
            return pack == null ? 0 : pack.parts.length;
        }
        int size = 0;
        budget.enter();
        for (Node argument : operand.parts) {
            size += argument.kind == Kind.EXPANSION ? size(argument.first()) : 1;
        }
        budget.leave();
        return size;
    }
}
