package dev.pugmark.binary.demangle;

/** Rust's v0 scheme (RFC 2603). It prints while it parses, and parses again what a back reference points to. */
final class RustV0 {
    private static final int PREFIX_LENGTH = 2;

    private final SymbolCursor in;
    private final Output out = new Output();
    private final Budget budget = new Budget();
    private final boolean full;
    private long boundLifetimes;

    private RustV0(String symbol, boolean full) {
        this.in = new SymbolCursor(symbol, PREFIX_LENGTH);
        this.full = full;
    }

    static String demangle(String symbol, boolean full) {
        RustV0 parser = new RustV0(symbol, full);
        parser.path(true);
        if (SymbolCursor.isUpper(parser.in.peek())) {
            parser.skipPath(); // the crate that instantiated it
        }
        Unreadable.unless(parser.in.atEnd() || parser.in.peek() == '.');
        parser.out.add(full ? "" : RustLegacy.shownSuffix(parser.in.rest()));
        return parser.out.toString();
    }

    private void path(boolean inValue) {
        if (openPath(inValue)) {
            out.add(">");
        }
    }

    /** Returns true if the path ends in generic arguments. Their bracket is left open, since a trait may add more. */
    private boolean openPath(boolean inValue) {
        budget.enter();
        boolean open = false;
        char tag = in.next();
        switch (tag) {
            case 'C' -> {
                long disambiguator = optionalNumber('s');
                out.add(identifier());
                out.add(full ? "[".concat(Long.toHexString(disambiguator)).concat("]") : "");
            }
            case 'N' -> nested(inValue);
            case 'M', 'X', 'Y' -> implementation(tag);
            case 'I' -> {
                path(inValue);
                out.add(inValue ? "::<" : "<");
                for (int i = 0; nextItem(i, ", "); i++) {
                    genericArgument();
                }
                open = true;
            }
            case 'B' -> {
                int resume = followBackReference();
                open = openPath(inValue);
                in.at = resume;
            }
            default -> throw new Unreadable();
        }
        budget.leave();
        return open;
    }

    private void skipPath() {
        int length = out.length();
        path(false);
        out.cutTo(length);
    }

    private void nested(boolean inValue) {
        char namespace = in.next();
        Unreadable.unless(SymbolCursor.isLower(namespace) || SymbolCursor.isUpper(namespace));
        path(inValue);
        long disambiguator = optionalNumber('s');
        String name = identifier();
        if (SymbolCursor.isUpper(namespace)) {
            out.add(
                    namespace == 'C'
                            ? "::{closure"
                            : namespace == 'S' ? "::{shim" : "::{".concat(String.valueOf(namespace)));
            out.add(name.isEmpty() ? "" : ":");
            out.add(name);
            out.add("#");
            out.add(Long.toUnsignedString(disambiguator));
            out.add("}");
        } else if (!name.isEmpty()) {
            out.add("::");
            out.add(name);
        }
    }

    private void implementation(char tag) {
        if (tag != 'Y') {
            optionalNumber('s');
            skipPath(); // where the impl is
        }
        out.add("<");
        type();
        if (tag != 'M') {
            out.add(" as ");
            path(false);
        }
        out.add(">");
    }

    private void genericArgument() {
        if (in.accept('L')) {
            lifetime(number());
        } else if (in.accept('K')) {
            constant(false);
        } else {
            type();
        }
    }

    private void type() {
        budget.enter();
        char tag = in.next();
        switch (tag) {
            case 'R', 'Q' -> reference(tag == 'Q');
            case 'P', 'O' -> {
                out.add(tag == 'P' ? "*const " : "*mut ");
                type();
            }
            case 'A', 'S' -> {
                out.add("[");
                type();
                if (tag == 'A') {
                    out.add("; ");
                    constant(true);
                }
                out.add("]");
            }
            case 'T' -> out.add(typesInParentheses() == 1 ? ",)" : ")");
            case 'F' -> function();
            case 'D' -> traitObject();
            case 'B' -> {
                int resume = followBackReference();
                type();
                in.at = resume;
            }
            case 'C', 'N', 'M', 'X', 'Y', 'I' -> {
                in.at--;
                path(false);
            }
            default -> out.add(RustLiterals.basicType(tag));
        }
        budget.leave();
    }

    private void reference(boolean mutable) {
        out.add("&");
        long lifetime = in.accept('L') ? number() : 0;
        if (lifetime != 0) {
            lifetime(lifetime);
            out.add(" ");
        }
        out.add(mutable ? "mut " : "");
        type();
    }

    /** Leaves the parenthesis open, and returns the number of types. */
    private int typesInParentheses() {
        out.add("(");
        int count = 0;
        for (; nextItem(count, ", "); count++) {
            type();
        }
        return count;
    }

    private void function() {
        long outer = bindLifetimes();
        out.add(in.accept('U') ? "unsafe " : "");
        if (in.accept('K')) {
            out.add("extern \"");
            out.add(in.accept('C') ? "C" : identifier().replace('_', '-'));
            out.add("\" ");
        }
        out.add("fn");
        typesInParentheses();
        out.add(")");
        if (!in.accept('u')) {
            out.add(" -> ");
            type();
        }
        boundLifetimes = outer;
    }

    private void traitObject() {
        out.add("dyn ");
        long outer = bindLifetimes();
        for (int i = 0; nextItem(i, " + "); i++) {
            boolean open = openPath(false);
            while (in.accept('p')) {
                out.add(open ? ", " : "<");
                open = true;
                out.add(identifier());
                out.add(" = ");
                genericArgument();
            }
            out.add(open ? ">" : "");
        }
        boundLifetimes = outer;
        in.expect('L');
        long lifetime = number();
        if (lifetime != 0) {
            out.add(" + ");
            lifetime(lifetime);
        }
    }

    /** Returns how many were bound before. */
    private long bindLifetimes() {
        long outer = boundLifetimes;
        long count = optionalNumber('G');
        for (long i = 0; i < count; i++) {
            budget.enter();
            out.add(i == 0 ? "for<" : ", ");
            boundLifetimes++;
            lifetime(1);
            budget.leave();
        }
        out.add(count > 0 ? "> " : "");
        return outer;
    }

    private void lifetime(long index) {
        Unreadable.unless(index >= 0 && index <= boundLifetimes);
        long depth = boundLifetimes - index;
        out.add("'");
        out.add(
                index == 0
                        ? "_"
                        : depth < 26 ? String.valueOf((char) ('a' + depth)) : "_".concat(Long.toString(depth)));
    }

    private void constant(boolean inValue) {
        budget.enter();
        char tag = in.next();
        if (tag == 'p') {
            out.add("_");
        } else if (tag == 'B') {
            int resume = followBackReference();
            constant(inValue);
            in.at = resume;
        } else if (tag == 'R' && in.accept('e')) {
            out.add(RustLiterals.string(in));
        } else if (tag == 'e' || SymbolCursor.isUpper(tag)) {
            out.add(inValue ? "" : "{");
            compoundConstant(tag);
            out.add(inValue ? "" : "}");
        } else {
            out.add(RustLiterals.scalar(tag, in));
            out.add(full ? ": ".concat(RustLiterals.basicType(tag)) : "");
        }
        budget.leave();
    }

    private void compoundConstant(char tag) {
        switch (tag) {
            case 'e' -> out.add("*".concat(RustLiterals.string(in)));
            case 'R', 'Q' -> {
                out.add(tag == 'R' ? "&" : "&mut ");
                constant(true);
            }
            case 'A' -> {
                constants("[", false);
                out.add("]");
            }
            case 'T' -> out.add(constants("(", false) == 1 ? ",)" : ")");
            case 'V' -> {
                path(true);
                if (!in.accept('U')) {
                    boolean named = in.accept('S');
                    Unreadable.unless(named || in.accept('T'));
                    constants(named ? " { " : "(", named);
                    out.add(named ? " }" : ")");
                }
            }
            default -> throw new Unreadable();
        }
    }

    private int constants(String opening, boolean named) {
        out.add(opening);
        int count = 0;
        for (; nextItem(count, ", "); count++) {
            if (named) {
                optionalNumber('s');
                out.add(identifier());
                out.add(": ");
            }
            constant(true);
        }
        return count;
    }

    private boolean nextItem(int index, String separator) {
        boolean more = !in.accept('E');
        out.add(more && index > 0 ? separator : "");
        return more;
    }

    /** Moves to the target, and returns where to go on afterwards. */
    private int followBackReference() {
        int reference = in.at - 1;
        long target = number();
        Unreadable.unless(target >= 0 && target < reference - PREFIX_LENGTH);
        int resume = in.at;
        in.at = PREFIX_LENGTH + (int) target;
        return resume;
    }

    private String identifier() {
        boolean encoded = in.accept('u');
        Unreadable.unless(SymbolCursor.isDigit(in.peek()));
        int length = in.accept('0') ? 0 : in.number();
        in.accept('_');
        return encoded ? Punycode.decode(in.take(length)) : in.take(length);
    }

    private long optionalNumber(char tag) {
        return in.accept(tag) ? number() + 1 : 0;
    }

    /** In base 62: {@code _} is 0, {@code 0_} is 1, and so on. */
    private long number() {
        if (in.accept('_')) {
            return 0;
        }
        long value = 0;
        for (char c; (c = in.next()) != '_'; ) {
            Unreadable.unless(SymbolCursor.isDigit(c) || SymbolCursor.isLower(c) || SymbolCursor.isUpper(c));
            value = 62 * value + Character.digit(c, 36) + (SymbolCursor.isUpper(c) ? 26 : 0);
        }
        return value + 1;
    }
}
