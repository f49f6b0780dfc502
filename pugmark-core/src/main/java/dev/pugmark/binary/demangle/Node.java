package dev.pugmark.binary.demangle;

import java.util.List;

/** A part of a C++ name. Back references make these a graph, in which a part may have several parents. */
final class Node {
    private static final Node[] NO_PARTS = {};

    static final Node NOTHING = text("");

    enum Kind {
        /** An identifier or a word, in the text. */
        NAME,
        /** Fixed text, such as a built-in type or punctuation. */
        TEXT,
        /** The parts, one after the other. */
        SEQUENCE,
        /** As SEQUENCE, but needs no parentheses as an operand. */
        ATOM,
        /** Scope and member. */
        MEMBER,
        /** A function and an entity inside it. */
        LOCAL,
        /** A constructor or destructor, whose name is the text. */
        STRUCTOR,
        /** The target type of a conversion operator. */
        CONVERSION,
        /** Name and arguments. */
        TEMPLATE,
        /** The parts, with commas. */
        LIST,
        /** The arguments that one variadic parameter stands for. */
        PACK,
        /** A pattern, printed once for each element of the pack that it mentions. */
        EXPANSION,
        /** The number of elements of the pack that the part mentions. */
        PACK_SIZE,
        /** A part in which a pack stands for all its elements. */
        FOLD,
        /** A template parameter, by number. */
        PARAMETER,
        /** Declared template parameters and the parameter list; the number tells it from its siblings. */
        LAMBDA,
        /** An expression, in parentheses unless it is simple. */
        OPERAND,
        /** A function's name and type. */
        FUNCTION,
        /** Return type, parameters, and what follows them. */
        FUNCTION_TYPE,
        /** Element type and dimension. */
        ARRAY,
        POINTER,
        /** The text is one or two ampersands. */
        REFERENCE,
        /** Member type and class. */
        MEMBER_POINTER,
        /** A type with the const, volatile or restrict that is the text. */
        QUALIFIED,
        /** A type and a word that follows it. */
        SUFFIXED
    }

    final Kind kind;
    final String text;
    final int number;
    final Node[] parts;

    Node(Kind kind, String text, int number, Node... parts) {
        this.kind = kind;
        this.text = text;
        this.number = number;
        this.parts = parts;
    }

    static Node leaf(Kind kind, String text) {
        return new Node(kind, text, 0, NO_PARTS);
    }

    static Node text(String text) {
        return leaf(Kind.TEXT, text);
    }

    static Node of(Kind kind, Node... parts) {
        return new Node(kind, "", 0, parts);
    }

    static Node of(Kind kind, List<Node> parts) {
        return new Node(kind, "", 0, parts.toArray(NO_PARTS));
    }

    static Node sequence(Node... parts) {
        return of(Kind.SEQUENCE, parts);
    }

    static Node around(String before, Node inner, String after) {
        return sequence(text(before), inner, text(after));
    }

    /** Such as <code>{unnamed type#2}</code>. */
    static Node numbered(Kind kind, String what, int number) {
        return of(kind, text("{"), text(what), text("#"), text(Integer.toString(number)), text("}"));
    }

    boolean isNothing() {
        return kind == Kind.TEXT && text.isEmpty();
    }

    Node first() {
        return parts[0];
    }

    Node second() {
        return parts[1];
    }

    /** For a name, the entity itself, without the functions that it is local to. */
    Node entity() {
        Node name = this;
        while (name.kind == Kind.LOCAL) {
            name = name.second();
        }
        return name;
    }
}
