package dev.pugmark.binary.demangle;

import dev.pugmark.binary.demangle.Node.Kind;
import java.util.ArrayList;
import java.util.List;

/**
 * Parses a symbol of the Itanium C++ ABI (section 5.1). This class has the top of the grammar, and the state that the
 * parsers of names, types and expressions share.
 */
final class Parser {
    final SymbolCursor in;
    final Budget budget = new Budget();
    final List<Node> substitutions = new ArrayList<>();
    final boolean full;
    final NameParser names;
    final TypeParser types;
    final ExpressionParser expressions;

    private Parser(String symbol, boolean full, boolean oldScopes) {
        this.in = new SymbolCursor(symbol, 2);
        this.full = full;
        names = new NameParser(this, in);
        types = new TypeParser(this, in);
        expressions = new ExpressionParser(this, in, oldScopes);
    }

    static Node parse(String symbol, boolean full) {
        Parser parser = new Parser(symbol, full, false);
        try {
            return parser.symbol();
        } catch (Unreadable e) {
            if (!parser.expressions.metAmbiguousScope()) {
                throw e;
            }
            return new Parser(symbol, full, true).symbol();
        }
    }

    private Node symbol() {
        if (!full) {
            return isSpecial() ? special() : names.name();
        }
        List<Node> parts = new ArrayList<>();
        parts.add(encoding(true));
        while (!in.atEnd()) {
            parts.add(Node.around(" [clone ", Node.text(cloneSuffix()), "]"));
        }
        return Node.of(Kind.SEQUENCE, parts);
    }

    /** Such as {@code .isra.0}. */
    private String cloneSuffix() {
        int start = in.at;
        in.expect('.');
        while (SymbolCursor.isLower(in.peek()) || SymbolCursor.isDigit(in.peek()) || in.peek() == '_') {
            in.at++;
        }
        Unreadable.unless(in.at > start + 1);
        while (in.peek() == '.' && SymbolCursor.isDigit(in.peek(1))) {
            do {
                in.at++;
            } while (SymbolCursor.isDigit(in.peek()));
        }
        return in.since(start);
    }

    private boolean isSpecial() {
        return in.peek() == 'T' || in.peek() == 'G';
    }

    /** A function with its type, a variable, or something that the compiler made for one. */
    Node encoding(boolean outermost) {
        budget.enter();
        Node encoding = isSpecial() ? special() : functionOrVariable(outermost);
        budget.leave();
        return encoding;
    }

    private Node functionOrVariable(boolean outermost) {
        Node name = names.name();
        Node qualifiers = Node.text(names.methodQualifiers());
        if (in.atEnd() || in.peek() == 'E' || in.peek() == '.') {
            return qualifiers.isNothing() ? name : Node.sequence(name, qualifiers);
        }
        Node result = in.accept('J') || hasReturnType(name) ? types.type() : Node.NOTHING;
        Node parameters = types.parameters();
        if (in.accept('Q')) {
            qualifiers = Node.sequence(qualifiers, Node.text(" requires "), expressions.expression());
        }
        if (!outermost && name.kind == Kind.LOCAL) {
            result = Node.NOTHING;
        }
        return Node.of(Kind.FUNCTION, name, Node.of(Kind.FUNCTION_TYPE, result, parameters, qualifiers));
    }

    private static boolean hasReturnType(Node name) {
        Node entity = name.entity();
        if (entity.kind != Kind.TEMPLATE) {
            return false;
        }
        Node member = entity.first();
        while (member.kind == Kind.MEMBER) {
            member = member.second();
        }
        return member.kind != Kind.STRUCTOR && member.kind != Kind.CONVERSION;
    }

    private Node special() {
        return switch (in.take(2)) {
            case "TV" -> titled("vtable for ", types.type());
            case "TT" -> titled("VTT for ", types.type());
            case "TI" -> titled("typeinfo for ", types.type());
            case "TS" -> titled("typeinfo name for ", types.type());
            case "TF" -> titled("typeinfo fn for ", types.type());
            case "TH" -> titled("TLS init function for ", names.name());
            case "TW" -> titled("TLS wrapper function for ", names.name());
            case "TA" -> titled("template parameter object for ", types.templateArgument());
            case "Th" -> thunk("non-virtual thunk to ", 1);
            case "Tv" -> thunk("virtual thunk to ", 2);
            case "Tc" -> {
                skipOffsets(in.next() == 'v' ? 2 : 1);
                yield thunk("covariant return thunk to ", in.next() == 'v' ? 2 : 1);
            }
            case "TC" -> {
                Node derived = types.type();
                skipOffsets(1);
                yield Node.sequence(Node.around("construction vtable for ", types.type(), "-in-"), derived);
            }
            case "GV" -> titled("guard variable for ", names.name());
            case "GR" -> referenceTemporary();
            case "GA" -> titled("hidden alias for ", encoding(false));
            case "GI" -> titled("initializer for module ", Node.text(names.module()));
            case "GT" ->
                titled(in.next() == 'n' ? "non-transaction clone for " : "transaction clone for ", encoding(false));
            default -> throw new Unreadable();
        };
    }

    private Node referenceTemporary() {
        Node name = names.name();
        int number = in.peek() == '_' || in.atEnd() ? 0 : in.number() + (in.peek() == '_' ? 1 : 0);
        in.accept('_');
        return Node.sequence(Node.around("reference temporary #", Node.text(Integer.toString(number)), " for "), name);
    }

    private Node thunk(String title, int offsets) {
        skipOffsets(offsets);
        return titled(title, encoding(false));
    }

    private void skipOffsets(int count) {
        for (int i = 0; i < count; i++) {
            in.accept('n');
            in.number();
            in.expect('_');
        }
    }

    private static Node titled(String title, Node subject) {
        return Node.sequence(Node.text(title), subject);
    }

    /** Makes a part available to back references. */
    Node remember(Node node) {
        substitutions.add(node);
        return node;
    }

    /** {@code _} is 0, {@code 0_} is 1, and so on. */
    int index() {
        int index = in.peek() == '_' ? 0 : in.number() + 1;
        in.expect('_');
        return index;
    }
}
