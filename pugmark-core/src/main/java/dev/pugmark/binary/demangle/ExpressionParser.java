package dev.pugmark.binary.demangle;

import static dev.pugmark.binary.demangle.Node.around;
import static dev.pugmark.binary.demangle.Node.sequence;
import static dev.pugmark.binary.demangle.Node.text;

import dev.pugmark.binary.demangle.Node.Kind;
import java.util.ArrayList;
import java.util.List;

/** The expressions of the Itanium grammar, laid out with the parentheses that {@code c++filt} gives them. */
final class ExpressionParser {
    private final Parser parser;
    private final SymbolCursor in;
    /** {@code A::x} was once {@code sr1A1x} and is now {@code sr1AE1x}. Only trying tells which a symbol uses. */
    private final boolean oldScopes;

    private boolean metAmbiguousScope;

    ExpressionParser(Parser parser, SymbolCursor in, boolean oldScopes) {
        this.parser = parser;
        this.in = in;
        this.oldScopes = oldScopes;
    }

    boolean metAmbiguousScope() {
        return metAmbiguousScope;
    }

    Node expression() {
        parser.budget.enter();
        Node expression;
        if (in.accept('L')) {
            expression = literal();
        } else if (in.peek() == 'T') {
            expression = parser.types.parameter();
        } else if (SymbolCursor.isDigit(in.peek()) || in.sees("on")) {
            expression = parser.types.withArguments(parser.names.unqualified());
        } else if (in.accept('u')) {
            expression = sequence(parser.names.sourceName(), around("(", parser.types.arguments(Kind.LIST), ")"));
        } else {
            expression = operation(in.take(2));
        }
        parser.budget.leave();
        return expression;
    }

    private Node operand() {
        return Node.of(Kind.OPERAND, expression());
    }

    private Node operation(String code) {
        return switch (code) {
            case "sr" -> scoped();
            case "gs" -> around("::", expression(), "");
            case "dn" -> around("~", parser.types.type(), "");
            case "fp" -> functionParameter();
            case "fL" -> SymbolCursor.isDigit(in.peek()) ? outerFunctionParameter() : fold(code);
            case "fl", "fr", "fR" -> fold(code);
            case "sp" -> Node.of(Kind.EXPANSION, expression());
            case "sZ" -> Node.of(Kind.PACK_SIZE, expression());
            case "sP" -> Node.of(Kind.PACK_SIZE, parser.types.arguments(Kind.PACK));
            case "st" -> around("sizeof (", parser.types.type(), ")");
            case "at" -> around("alignof (", parser.types.type(), ")");
            case "ti" -> around("typeid (", parser.types.type(), ")");
            case "te" -> around("typeid (", expression(), ")");
            case "nx" -> around("noexcept(", expression(), ")");
            case "tr" -> text("throw");
            case "il" -> Node.of(Kind.ATOM, around("{", list('E'), "}"));
            case "tl" -> Node.of(Kind.ATOM, parser.types.type(), around("{", list('E'), "}"));
            case "di" -> designated(around(".", parser.names.unqualified(), ""));
            case "dx" -> designated(around("[", expression(), "]"));
            case "dX" -> designated(sequence(around("[", expression(), " ... "), expression(), text("]")));
            case "cv" ->
                sequence(
                        around("(", parser.types.type(), ")"),
                        in.accept('_') ? around("(", list('E'), ")") : operand());
            case "sc" -> cast("static_cast<");
            case "dc" -> cast("dynamic_cast<");
            case "cc" -> cast("const_cast<");
            case "rc" -> cast("reinterpret_cast<");
            case "cl" -> call();
            case "ix" -> sequence(operand(), around("[", expression(), "]"));
            case "qu" -> sequence(operand(), text("?"), operand(), text(" : "), operand());
            case "nw", "na" -> allocation();
            case "ad" -> addressOf(expression());
            case "gt" -> around("(", ordinary(code), ")");
            case "pp", "mm" ->
                in.accept('_')
                        ? ordinary(code)
                        : sequence(operand(), text(Operator.of(code).symbol()));
            default -> ordinary(code);
        };
    }

    private Node ordinary(String code) {
        Operator operator = Operator.of(code);
        Node symbol = text(operator.symbol());
        return operator.operands() == 1 ? sequence(symbol, operand()) : sequence(operand(), symbol, operand());
    }

    private Node list(char end) {
        List<Node> items = new ArrayList<>();
        while (!in.accept(end)) {
            items.add(expression());
        }
        return Node.of(Kind.LIST, items);
    }

    private Node scoped() {
        char c = in.peek();
        boolean ambiguous = SymbolCursor.isDigit(c) || SymbolCursor.isLower(c) || c == 'C' || c == 'U' || c == 'L';
        metAmbiguousScope |= ambiguous;
        Node scope = ambiguous && !oldScopes ? parser.names.prefix(false) : parser.types.type();
        return parser.types.withArguments(
                in.sees("dn") ? Node.of(Kind.MEMBER, scope, expression()) : parser.names.member(scope));
    }

    private Node functionParameter() {
        if (in.accept('T')) {
            return Node.leaf(Kind.NAME, "this");
        }
        parser.types.qualifiers();
        return Node.numbered(Kind.ATOM, "parm", parser.index() + 1);
    }

    private Node outerFunctionParameter() {
        in.number();
        in.expect('p');
        return functionParameter();
    }

    private Node fold(String code) {
        Node symbol = text(Operator.of(in.take(2)).symbol());
        Node dots = text("...");
        Node body = switch (code) {
            case "fl" -> sequence(dots, symbol, operand());
            case "fr" -> sequence(operand(), symbol, dots);
            default -> sequence(operand(), symbol, dots, symbol, operand());
        };
        return Node.of(Kind.FOLD, around("(", body, ")"));
    }

    private Node designated(Node designator) {
        boolean chained = in.sees("di") || in.sees("dx") || in.sees("dX");
        return chained ? sequence(designator, expression()) : sequence(designator, text("="), operand());
    }

    private Node cast(String opening) {
        return sequence(around(opening, parser.types.type(), ">("), expression(), text(")"));
    }

    private Node call() {
        Node callee = expression();
        return sequence(Node.of(Kind.OPERAND, withoutSignature(callee)), around("(", list('E'), ")"));
    }

    private static Node withoutSignature(Node callee) {
        if (callee.kind != Kind.FUNCTION) {
            return callee;
        }
        Node qualifiers = callee.second().parts[2];
        return qualifiers.isNothing() ? callee.first() : sequence(callee.first(), qualifiers);
    }

    private static Node addressOf(Node target) {
        Node name = withoutSignature(target);
        return sequence(text("&"), Node.of(Kind.OPERAND, name.kind == Kind.MEMBER ? name : target));
    }

    private Node allocation() {
        Node placement = list('_');
        Node type = parser.types.type();
        Node initializer = in.accept('E') ? Node.NOTHING : in.accept("pi") ? around("(", list('E'), ")") : operand();
        return sequence(
                text("new "),
                placement.parts.length == 0 ? Node.NOTHING : around("(", placement, ") "),
                type,
                initializer);
    }

    private Node literal() {
        if (in.accept("_Z") || in.accept('Z')) {
            Node entity = parser.encoding(false);
            in.expect('E');
            return entity;
        }
        char code = in.peek();
        Node type = parser.types.type();
        String sign = in.accept('n') ? "-" : "";
        String digits = in.takeThrough('E');
        if (digits.isEmpty()) {
            return code == 'D' ? type : around("\"<", type, ">\"");
        }
        String value = sign.concat(digits);
        return switch (code) {
            case 'i' -> text(value);
            case 'j' -> text(value.concat("u"));
            case 'l' -> text(value.concat("l"));
            case 'm' -> text(value.concat("ul"));
            case 'x' -> text(value.concat("ll"));
            case 'y' -> text(value.concat("ull"));
            case 'b' -> text(value.equals("0") ? "false" : value.equals("1") ? "true" : "(bool)".concat(value));
            case 'd', 'e', 'f', 'g' -> sequence(around("(", type, ")"), text(sign), around("[", text(digits), "]"));
            default -> sequence(around("(", type, ")"), text(value));
        };
    }
}
