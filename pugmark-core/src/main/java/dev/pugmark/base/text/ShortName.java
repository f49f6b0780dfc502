package dev.pugmark.base.text;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Shortens a function's name from the inside, so that its own name is the last thing to go. */
public final class ShortName {
    private static final String CUT = "...";
    private static final Pattern CLONE = Pattern.compile(" \\[clone [^]]*+]|\\[abi:\\w++]|@@?[A-Z][\\w.]*+");

    /** A Java package, where a class follows it. */
    private static final Pattern PACKAGE = Pattern.compile("(?<![\\w$.])(?:[a-z]\\w*+\\.)++(?=[A-Z][\\w$/]*+\\.)");

    /** Go's import paths. */
    private static final Pattern FOLDERS = Pattern.compile("^[\\w.-]++/(?:[\\w.-]++/)*+(?=[\\w-]++\\.)");

    /** Brackets that are part of a name. */
    private static final Pattern OPERATOR = Pattern.compile(
            "operator(\\(\\)|<=>|<<=?|>>=?|<=?|>=?|->\\*?)|\\(anonymous namespace\\)|\\(\\*\\w++\\)(?=\\.)| \\(inlined\\)|<(init|clinit|module|lambda|genexpr|listcomp)>|->");

    private static final Pattern QUALIFIERS = Pattern.compile("(?: const| &&?| )++$");
    private static final Pattern WITHOUT_TYPE = Pattern.compile(".*[{/\\[].*|<.*");

    /** Longer names are cut before they are looked into. */
    private static final int LONGEST = 4096;

    private ShortName() {}

    /** The name as it is if it fits. Otherwise these go in turn: packages, parameters, template arguments, outer scopes. */
    public static String of(String name, int width) {
        if (name.length() <= width) {
            return name;
        }
        String text = withoutPackages(name);
        text = text.length() <= width ? text : emptied(text, '(', ')', "(...)");
        text = text.length() <= width ? text : emptied(text, '<', '>', "<...>");
        return text.length() <= width ? text : cut(bare(name), width);
    }

    /** With no packages, parameters, template arguments or return type. */
    public static String bare(String name) {
        if (isWord(name)) {
            return name;
        }
        String text = emptied(emptied(withoutPackages(name), '(', ')', ""), '<', '>', "")
                .replace("(anonymous namespace)::", "")
                .replace(" (inlined)", "");
        text = text.indexOf(' ') < 0 ? text : QUALIFIERS.matcher(text).replaceFirst("");
        int space = text.lastIndexOf(' ', text.contains("operator") ? text.indexOf("operator") : text.length());
        // Only a C++ template's name has its return type.
        boolean hasType = space > 0
                && name.contains("<")
                && name.contains("(")
                && !WITHOUT_TYPE.matcher(text).matches();
        return text.isEmpty() ? name : hasType ? text.substring(space + 1) : text;
    }

    private static boolean isWord(String name) {
        for (int at = 0; at < name.length(); at++) {
            if (!Character.isLetterOrDigit(name.charAt(at)) && name.charAt(at) != '_') {
                return false;
            }
        }
        return name.length() <= LONGEST;
    }

    /** Patterns are slow in a cold JVM, so each is tried only where it can match. */
    private static String withoutPackages(String name) {
        String text = name.substring(0, Math.min(name.length(), LONGEST));
        text = text.indexOf('[') < 0 && text.indexOf('@') < 0
                ? text
                : CLONE.matcher(text).replaceAll("");
        return text.indexOf('.') < 0
                ? text
                : PACKAGE.matcher(FOLDERS.matcher(text).replaceFirst("")).replaceAll("");
    }

    /** Replaces each outermost pair of brackets that holds something. One that starts the name is Rust's type, and stays. */
    private static String emptied(String name, char open, char close, String instead) {
        StringBuilder out = new StringBuilder();
        Matcher operator = OPERATOR.matcher(name);
        int depth = 0;
        int opened = 0;
        for (int at = 0; at < name.length(); at++) {
            char letter = name.charAt(at);
            boolean mayBeOperator = switch (letter) {
                case 'o' -> name.startsWith("operator", at);
                case ' ' -> name.startsWith("(", at + 1);
                default -> letter == '(' || letter == '<' || letter == '-';
            };
            if (mayBeOperator && operator.region(at, name.length()).lookingAt()) {
                out.append(depth == 0 ? operator.group() : "");
                at = operator.end() - 1;
            } else if (letter == open && at > 0) {
                opened = depth++ == 0 ? at : opened;
            } else if (letter == close && depth > 0) {
                boolean isShorter = instead.isEmpty() || at + 1 - opened > instead.length();
                out.append(--depth > 0 ? "" : isShorter ? instead : name.substring(opened, at + 1));
            } else if (depth == 0) {
                out.append(letter);
            }
        }
        return out.toString();
    }

    private static String cut(String name, int width) {
        if (name.length() <= width) {
            return name;
        }
        int start = name.length() - Math.max(1, width - CUT.length());
        return CUT + name.substring(Character.isLowSurrogate(name.charAt(start)) ? start + 1 : start);
    }
}
