package dev.pugmark.binary.demangle;

import dev.pugmark.binary.demangle.Node.Kind;
import org.jspecify.annotations.Nullable;

/** Prints types, which in C++ surround what they declare: {@code void (*} comes before, and {@code )(int)} after. */
final class TypePrinter {
    private static final String[] QUALIFIERS = {" const", " volatile", " restrict"};

    private final Printer printer;
    private final Output out;
    private final Templates templates;
    private final Budget budget;
    /** Where the last array dimension ended: the next one follows without a space. */
    private int afterDimension = -1;

    TypePrinter(Printer printer, Output out, Templates templates, Budget budget) {
        this.printer = printer;
        this.out = out;
        this.templates = templates;
        this.budget = budget;
    }

    /** Returns whether this leaves a parenthesis open. */
    boolean before(Node type) {
        return before(type, "");
    }

    private boolean before(Node unresolved, String outerQualifiers) {
        budget.enter();
        Templates.Scope scope = templates.scope;
        Node type = collapse(templates.resolve(unresolved));
        boolean open = false;
        switch (type.kind) {
            case POINTER, REFERENCE -> {
                open = before(type.first());
                open |= open(type, out.last() != '(' && out.last() != '*');
                out.add(type.kind == Kind.POINTER ? "*" : type.text);
            }
            case MEMBER_POINTER -> {
                open = before(type.first());
                open |= open(type, true);
                out.add(out.last() == '(' ? "" : " ");
                printer.node(type.second());
                out.add("::*");
            }
            case QUALIFIED -> {
                open = before(type.first(), outerQualifiers.concat(type.text));
                open |= open(type, true);
                for (String qualifier : QUALIFIERS) {
                    out.add(type.text.contains(qualifier) && !outerQualifiers.contains(qualifier) ? qualifier : "");
                }
            }
            case SUFFIXED -> {
                open = before(type.first());
                out.add(" ");
                printer.node(type.second());
            }
            case ARRAY -> open = before(type.first(), outerQualifiers);
            case FUNCTION_TYPE -> {
                open = before(type.first());
                out.add(open || type.first().isNothing() ? "" : " ");
            }
            default -> printer.node(type);
        }
        templates.scope = scope;
        budget.leave();
        return open;
    }

    private boolean open(Node type, boolean spaced) {
        Kind target = parenthesizedTarget(type);
        if (target != null) {
            out.add(target == Kind.ARRAY || (spaced && out.last() != ' ') ? " (" : "(");
        }
        return target != null;
    }

    void after(Node unresolved) {
        budget.enter();
        Templates.Scope scope = templates.scope;
        Node type = collapse(templates.resolve(unresolved));
        switch (type.kind) {
            case POINTER, REFERENCE, MEMBER_POINTER, QUALIFIED -> {
                out.add(parenthesizedTarget(type) == null ? "" : ")");
                after(type.first());
            }
            case SUFFIXED -> after(type.first());
            case ARRAY -> {
                out.add(afterDimension == out.length() ? "[" : " [");
                printer.node(type.second());
                out.add("]");
                afterDimension = out.length();
                after(type.first());
            }
            case FUNCTION_TYPE -> {
                out.add("(");
                printer.node(type.second());
                out.add(")");
                printer.node(type.parts[2]);
                after(type.first());
            }
            default -> {}
        }
        templates.scope = scope;
        budget.leave();
    }

    /** ARRAY or FUNCTION_TYPE if that is what the type modifies, so that it needs parentheses; else null. */
    private @Nullable Kind parenthesizedTarget(Node type) {
        Templates.Scope scope = templates.scope;
        Node target = templates.resolve(type.first());
        boolean isFunction = target.kind == Kind.FUNCTION_TYPE;
        // The qualifiers of an array are those of its elements.
        while (target.kind == Kind.QUALIFIED) {
            budget.enter();
            target = templates.resolve(target.first());
            budget.leave();
        }
        templates.scope = scope;
        boolean isArray = target.kind == Kind.ARRAY && type.kind != Kind.QUALIFIED;
        return isFunction ? Kind.FUNCTION_TYPE : isArray ? Kind.ARRAY : null;
    }

    /** A reference to a reference is one reference. May move the scope, as resolving does. */
    private Node collapse(Node type) {
        if (type.kind != Kind.REFERENCE) {
            return type;
        }
        templates.returnToFirstScope(type.first());
        Templates.Scope scope = templates.scope;
        Node target = templates.resolve(type.first());
        if (target.kind != Kind.REFERENCE) {
            templates.scope = scope;
            return type;
        }
        return type.text.equals("&") ? new Node(Kind.REFERENCE, "&", 0, target.first()) : target;
    }
}
