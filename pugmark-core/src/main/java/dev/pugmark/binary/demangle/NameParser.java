package dev.pugmark.binary.demangle;

import dev.pugmark.binary.demangle.Node.Kind;
import java.util.ArrayList;
import java.util.List;

/** The names of the Itanium grammar: nested, local and unqualified ones, and back references. */
final class NameParser {
    private static final Node STD = Node.leaf(Kind.NAME, "std");

    private final Parser parser;
    private final SymbolCursor in;
    private String methodQualifiers = "";
    /** What a constructor would be called here. */
    String className = "";

    NameParser(Parser parser, SymbolCursor in) {
        this.parser = parser;
        this.in = in;
    }

    /** Those of the name that was parsed last, such as {@code " const &"}. */
    String methodQualifiers() {
        return methodQualifiers;
    }

    Node name() {
        parser.budget.enter();
        Node name = in.accept('N') ? nested() : in.accept('Z') ? local() : unscoped();
        parser.budget.leave();
        return name;
    }

    private Node unscoped() {
        boolean known = in.peek() == 'S' && in.peek(1) != 't';
        Node name = known ? substitution() : in.accept("St") ? member(STD) : unqualified();
        if (in.peek() == 'I') {
            name = parser.types.template(known ? name : parser.remember(name));
        }
        methodQualifiers = "";
        return name;
    }

    private Node nested() {
        in.accept('H'); // an explicit object parameter
        String qualifiers = parser.types.qualifiers().concat(in.accept('R') ? " &" : in.accept('O') ? " &&" : "");
        Node name = prefix(true);
        methodQualifiers = qualifiers;
        return name;
    }

    /** Scopes and a last name, through the {@code E} that ends them. */
    Node prefix(boolean substitutable) {
        Node name = null;
        do {
            char c = in.peek();
            if (name == null && c == 'S') {
                name = substitution();
                continue;
            } else if (name != null && in.accept('M')) {
                continue; // the initializer of the member before, as the scope of a lambda
            } else if (name == null && c == 'D' && (in.peek(1) == 't' || in.peek(1) == 'T')) {
                name = parser.types.type();
            } else if (name == null) {
                name = c == 'T' ? parser.types.parameter() : unqualified();
            } else {
                name = c == 'I' ? parser.types.template(name) : member(name);
            }
            if (substitutable && in.peek() != 'E') {
                parser.remember(name);
            }
        } while (!in.accept('E'));
        return name;
    }

    Node member(Node scope) {
        return Node.of(Kind.MEMBER, scope, unqualified());
    }

    private Node local() {
        Node function = parser.encoding(false);
        in.expect('E');
        if (function.kind == Kind.FUNCTION) {
            // The return type would read as that of the local entity.
            Node[] type = function.second().parts;
            function = Node.of(
                    Kind.FUNCTION, function.first(), Node.of(Kind.FUNCTION_TYPE, Node.NOTHING, type[1], type[2]));
        }
        Node entity;
        if (in.accept('s')) {
            entity = Node.leaf(Kind.NAME, "string literal");
            methodQualifiers = "";
        } else {
            if (in.accept('d')) {
                function =
                        Node.of(Kind.MEMBER, function, Node.numbered(Kind.SEQUENCE, "default arg", parser.index() + 1));
            }
            entity = name();
        }
        skipDiscriminator();
        return Node.of(Kind.LOCAL, function, entity);
    }

    private void skipDiscriminator() {
        if (in.accept('_')) {
            boolean isLong = in.accept('_');
            if (in.number() >= 10 && isLong) {
                in.expect('_');
            }
        }
    }

    Node unqualified() {
        String module = in.peek() == 'W' ? module() : "";
        boolean isFriend = in.accept('F');
        char c = in.peek();
        Node name;
        if (SymbolCursor.isDigit(c)) {
            name = sourceName();
        } else if (SymbolCursor.isLower(c)) {
            in.accept("on");
            name = operator();
        } else if (in.accept('L')) {
            name = sourceName();
            skipDiscriminator();
        } else if (in.accept("DC")) {
            name = structuredBinding();
        } else if (c == 'C' || c == 'D') {
            name = structor();
        } else if (in.accept("Ut")) {
            name = parser.remember(Node.numbered(Kind.SEQUENCE, "unnamed type", parser.index() + 1));
        } else {
            Unreadable.unless(in.accept("Ul"));
            name = lambda();
        }
        if (!module.isEmpty()) {
            name = Node.sequence(name, Node.text("@"), Node.text(module));
        }
        return tagged(isFriend ? Node.around("", name, "[friend]") : name);
    }

    String module() {
        StringBuilder module = new StringBuilder();
        while (in.accept('W')) {
            module.append(in.accept('P') ? ":" : module.isEmpty() ? "" : ".").append(identifier());
            Unreadable.unless(module.length() < 1024);
            parser.remember(Node.text(module.toString()));
        }
        return module.toString();
    }

    private Node tagged(Node name) {
        Node tagged = name;
        while (in.accept('B')) {
            tagged = Node.sequence(tagged, Node.around("[abi:", Node.text(identifier()), "]"));
        }
        return tagged;
    }

    String identifier() {
        int length = in.number();
        Unreadable.unless(length > 0);
        return in.take(length);
    }

    Node sourceName() {
        String name = identifier();
        boolean anonymous = name.length() >= 10 && name.startsWith("_GLOBAL_") && name.charAt(9) == 'N';
        className = anonymous ? "(anonymous namespace)" : name;
        return Node.leaf(Kind.NAME, className);
    }

    private Node structuredBinding() {
        List<Node> names = new ArrayList<>();
        do {
            names.add(sourceName());
        } while (!in.accept('E'));
        return Node.around("[", Node.of(Kind.LIST, names), "]");
    }

    private Node structor() {
        boolean destructs = in.next() == 'D';
        boolean inherited = !destructs && in.accept('I');
        char variant = in.next();
        Unreadable.unless(variant >= (destructs ? '0' : '1') && variant <= '5');
        if (inherited) {
            parser.types.type();
        }
        Unreadable.unless(!className.isEmpty());
        return Node.leaf(Kind.STRUCTOR, destructs ? "~".concat(className) : className);
    }

    private Node operator() {
        String code = in.take(2);
        if (code.equals("cv")) {
            return Node.of(Kind.CONVERSION, parser.types.conversionTarget());
        }
        if (code.equals("li")) {
            return Node.around("operator\"\" ", sourceName(), "");
        }
        if (code.charAt(0) == 'v' && SymbolCursor.isDigit(code.charAt(1))) {
            return Node.around("operator ", sourceName(), "");
        }
        String symbol = Operator.of(code).symbol().strip();
        return Node.text((SymbolCursor.isLower(symbol.charAt(0)) ? "operator " : "operator").concat(symbol));
    }

    private Node lambda() {
        List<Node> declared = new ArrayList<>();
        while (parser.types.seesDeclaration()) {
            declared.add(parser.types.declaration(declared.size()));
        }
        Node parameters = parser.types.parameters();
        in.expect('E');
        return new Node(Kind.LAMBDA, "", parser.index() + 1, Node.of(Kind.LIST, declared), parameters);
    }

    Node substitution() {
        in.expect('S');
        if (SymbolCursor.isLower(in.peek())) {
            Node standard = standardName(in.next());
            return in.peek() == 'B' ? parser.remember(tagged(standard)) : standard;
        }
        int known = parser.substitutions.size();
        long index = 0;
        if (!in.accept('_')) {
            do {
                char c = in.next();
                Unreadable.unless((SymbolCursor.isDigit(c) || SymbolCursor.isUpper(c)) && index < known);
                index = 36 * index + Character.digit(c, 36);
            } while (!in.accept('_'));
            index++;
        }
        Unreadable.unless(index < known);
        return parser.substitutions.get((int) index);
    }

    private Node standardName(char code) {
        return switch (code) {
            case 't' -> STD;
            case 'a' -> standardClass("allocator", "std::allocator", "");
            case 'b' -> standardClass("basic_string", "std::basic_string", "");
            case 's' ->
                standardClass("basic_string", "std::string", "<char, std::char_traits<char>, std::allocator<char> >");
            case 'i' -> standardClass("basic_istream", "std::istream", "<char, std::char_traits<char> >");
            case 'o' -> standardClass("basic_ostream", "std::ostream", "<char, std::char_traits<char> >");
            case 'd' -> standardClass("basic_iostream", "std::iostream", "<char, std::char_traits<char> >");
            default -> throw new Unreadable();
        };
    }

    private Node standardClass(String template, String alias, String arguments) {
        className = template;
        // A constructor is named after the template, so the alias would not do before one.
        boolean beforeStructor = (in.peek() == 'C' || in.peek() == 'D') && SymbolCursor.isDigit(in.peek(1));
        return Node.text(
                parser.full || beforeStructor ? "std::".concat(template).concat(arguments) : alias);
    }
}
