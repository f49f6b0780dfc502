package dev.pugmark.binary.demangle;

import dev.pugmark.binary.demangle.Node.Kind;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The types and template arguments of the Itanium grammar. */
final class TypeParser {
    private final Parser parser;
    private final SymbolCursor in;
    private boolean inConversion;

    TypeParser(Parser parser, SymbolCursor in) {
        this.parser = parser;
        this.in = in;
    }

    Node type() {
        String builtIn = builtIn(in.peek());
        if (builtIn != null) {
            in.at++;
            return Node.text(builtIn);
        }
        parser.budget.enter();
        Node type = switch (in.peek()) {
            case 'S' -> substituted();
            case 'D' -> extended();
            default -> parser.remember(compound());
        };
        parser.budget.leave();
        return type;
    }

    private static @Nullable String builtIn(char code) {
        return switch (code) {
            case 'a' -> "signed char";
            case 'b' -> "bool";
            case 'c' -> "char";
            case 'd' -> "double";
            case 'e' -> "long double";
            case 'f' -> "float";
            case 'g' -> "__float128";
            case 'h' -> "unsigned char";
            case 'i' -> "int";
            case 'j' -> "unsigned int";
            case 'l' -> "long";
            case 'm' -> "unsigned long";
            case 'n' -> "__int128";
            case 'o' -> "unsigned __int128";
            case 's' -> "short";
            case 't' -> "unsigned short";
            case 'v' -> "void";
            case 'w' -> "wchar_t";
            case 'x' -> "long long";
            case 'y' -> "unsigned long long";
            case 'z' -> "...";
            default -> null;
        };
    }

    private Node substituted() {
        if (in.peek(1) == 't') {
            return parser.remember(parser.names.name());
        }
        Node known = parser.names.substitution();
        return in.peek() == 'I' ? parser.remember(template(known)) : known;
    }

    private Node compound() {
        char code = in.peek();
        if (code == 'r' || code == 'V' || code == 'K' || code == 'F') {
            return qualified();
        }
        if (code == 'T' && "sue".indexOf(in.peek(1)) < 0) {
            return parameterType();
        }
        if (code == 'N' || code == 'Z' || code == 'L' || code == 'W' || SymbolCursor.isDigit(code)) {
            return parser.names.name();
        }
        return switch (in.next()) {
            case 'P' -> Node.of(Kind.POINTER, type());
            case 'R' -> new Node(Kind.REFERENCE, "&", 0, type());
            case 'O' -> new Node(Kind.REFERENCE, "&&", 0, type());
            case 'C' -> Node.of(Kind.SUFFIXED, type(), Node.text("_Complex"));
            case 'G' -> Node.of(Kind.SUFFIXED, type(), Node.text("_Imaginary"));
            case 'A' -> array();
            case 'u' -> parser.names.sourceName();
            case 'T' -> {
                char keyword = in.next();
                yield Node.around(keyword == 's' ? "struct " : keyword == 'u' ? "union " : "enum ", type(), "");
            }
            case 'M' -> {
                Node owner = type();
                yield Node.of(Kind.MEMBER_POINTER, type(), owner);
            }
            case 'U' -> {
                Node qualifier = withArguments(parser.names.sourceName());
                yield Node.of(Kind.SUFFIXED, type(), qualifier);
            }
            default -> throw new Unreadable();
        };
    }

    /** The types whose code starts with D. */
    private Node extended() {
        if (seesFunction()) {
            return parser.remember(function(""));
        }
        in.expect('D');
        return switch (in.next()) {
            case 'a' -> Node.leaf(Kind.NAME, "auto");
            case 'c' -> Node.leaf(Kind.NAME, "decltype(auto)");
            case 'd' -> Node.text("decimal64");
            case 'e' -> Node.text("decimal128");
            case 'f' -> Node.text("decimal32");
            case 'h' -> Node.text("half");
            case 'i' -> Node.text("char32_t");
            case 'n' -> Node.text("decltype(nullptr)");
            case 's' -> Node.text("char16_t");
            case 'u' -> Node.text("char8_t");
            case 'k' -> Node.around("", parser.names.name(), " auto");
            case 'K' -> Node.around("", parser.names.name(), " decltype(auto)");
            case 'B' -> Node.around("_BitInt(", dimension(), ")");
            case 'U' -> Node.around("unsigned _BitInt(", dimension(), ")");
            case 'F' -> floatingPoint();
            case 'p' -> parser.remember(Node.of(Kind.EXPANSION, type()));
            case 't', 'T' -> {
                Node expression = parser.expressions.expression();
                in.expect('E');
                yield parser.remember(Node.around("decltype (", expression, ")"));
            }
            case 'v' -> {
                in.accept('_');
                Node size = Node.around("__vector(", dimension(), ")");
                yield parser.remember(Node.of(Kind.SUFFIXED, type(), size));
            }
            default -> throw new Unreadable();
        };
    }

    private Node floatingPoint() {
        if (in.accept("16b")) {
            return Node.text("std::bfloat16_t");
        }
        String name = "_Float".concat(Integer.toString(in.number()));
        if (in.accept('x')) {
            return Node.text(name.concat("x"));
        }
        in.expect('_');
        return Node.text(name);
    }

    String qualifiers() {
        String restrict = in.accept('r') ? " restrict" : "";
        String both = in.accept('V') ? " volatile".concat(restrict) : restrict;
        return in.accept('K') ? " const".concat(both) : both;
    }

    private Node qualified() {
        String qualifiers = qualifiers();
        return seesFunction() ? function(qualifiers) : new Node(Kind.QUALIFIED, qualifiers, 0, type());
    }

    private boolean seesFunction() {
        return in.peek() == 'F' || (in.peek() == 'D' && "oOwx".indexOf(in.peek(1)) >= 0);
    }

    private Node function(String qualifiers) {
        Node exceptions = Node.NOTHING;
        if (in.accept("Do")) {
            exceptions = Node.text(" noexcept");
        } else if (in.accept("DO")) {
            exceptions = Node.around(" noexcept(", parser.expressions.expression(), ")");
            in.expect('E');
        } else if (in.accept("Dw")) {
            exceptions = Node.around(" throw(", parameters(), ")");
            in.expect('E');
        }
        Node safety = Node.text(in.accept("Dx") ? " transaction_safe" : "");
        in.expect('F');
        in.accept('Y'); // extern "C"
        Node result = type();
        Node parameters = parameters();
        Node reference = Node.text(in.accept('R') ? " &" : in.accept('O') ? " &&" : "");
        in.expect('E');
        Node trailer = Node.sequence(safety, exceptions, Node.text(qualifiers), reference);
        return Node.of(Kind.FUNCTION_TYPE, result, parameters, trailer);
    }

    Node parameters() {
        boolean startsWithVoid = in.peek() == 'v';
        List<Node> types = new ArrayList<>();
        do {
            types.add(type());
        } while (!seesEndOfParameters());
        return startsWithVoid && types.size() == 1 ? Node.NOTHING : Node.of(Kind.LIST, types);
    }

    private boolean seesEndOfParameters() {
        char c = in.peek();
        return c == 0 || c == 'E' || c == '.' || c == 'Q' || ((c == 'R' || c == 'O') && in.peek(1) == 'E');
    }

    private Node array() {
        Node dimension = in.accept('_') ? Node.NOTHING : dimension();
        return Node.of(Kind.ARRAY, type(), dimension);
    }

    private Node dimension() {
        if (SymbolCursor.isDigit(in.peek())) {
            return Node.text(in.takeThrough('_'));
        }
        Node dimension = parser.expressions.expression();
        in.expect('_');
        return dimension;
    }

    Node parameter() {
        in.expect('T');
        if (in.accept('L')) {
            parser.index(); // the level, which only constraints and nested lambdas give
        }
        return new Node(Kind.PARAMETER, "", parser.index());
    }

    private Node parameterType() {
        Node parameter = parameter();
        if (in.peek() != 'I') {
            return parameter;
        }
        int position = in.at;
        int known = parser.substitutions.size();
        Node template = template(parser.remember(parameter));
        if (inConversion && in.peek() != 'I') {
            // The arguments are those of the conversion operator, not of its target.
            in.at = position;
            parser.substitutions.subList(known, parser.substitutions.size()).clear();
            return parameter;
        }
        return template;
    }

    Node conversionTarget() {
        boolean outer = inConversion;
        inConversion = true;
        Node target = type();
        inConversion = outer;
        return target;
    }

    Node withArguments(Node name) {
        return in.peek() == 'I' ? template(name) : name;
    }

    Node template(Node name) {
        in.expect('I');
        return Node.of(Kind.TEMPLATE, name, arguments(Kind.LIST));
    }

    /** Template arguments, through the {@code E} that ends them. */
    Node arguments(Kind kind) {
        String className = parser.names.className;
        List<Node> arguments = new ArrayList<>();
        while (!in.accept('E')) {
            if (in.accept('Q')) {
                parser.expressions.expression(); // a constraint, which is not shown
            } else {
                arguments.add(templateArgument());
            }
        }
        parser.names.className = className;
        return Node.of(kind, arguments);
    }

    Node templateArgument() {
        parser.budget.enter();
        if (seesDeclaration()) {
            declaration(0);
        }
        Node argument;
        if (in.accept('X')) {
            argument = parser.expressions.expression();
            in.expect('E');
        } else if (in.accept('J') || in.accept('I')) {
            argument = arguments(Kind.PACK);
        } else {
            argument = in.peek() == 'L' ? parser.expressions.expression() : type();
        }
        parser.budget.leave();
        return argument;
    }

    boolean seesDeclaration() {
        return in.peek() == 'T' && "ynptk".indexOf(in.peek(1)) >= 0;
    }

    /** A declared template parameter. The node's text is the name made up for it; it has none if the index is -1. */
    Node declaration(int index) {
        parser.budget.enter();
        boolean isPack = in.accept("Tp");
        in.expect('T');
        char code = in.next();
        Node what = switch (code) {
            case 'y' -> Node.text("typename");
            case 'k' -> parser.names.name();
            case 'n' -> type();
            case 't' -> {
                List<Node> inner = new ArrayList<>();
                while (!in.accept('E')) {
                    inner.add(declaration(-1));
                }
                yield Node.around("template<", Node.of(Kind.LIST, inner), "> class");
            }
            default -> throw new Unreadable();
        };
        parser.budget.leave();
        String name =
                index < 0 ? "" : (code == 'n' ? "$N" : code == 't' ? "$TT" : "$T").concat(Integer.toString(index));
        Node suffix = Node.around(isPack ? "..." : "", Node.text(index < 0 ? "" : " "), name);
        return new Node(Kind.SEQUENCE, name, 0, what, suffix);
    }
}
