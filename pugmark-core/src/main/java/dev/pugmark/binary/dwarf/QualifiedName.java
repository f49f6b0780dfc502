package dev.pugmark.binary.dwarf;

import dev.pugmark.binary.demangle.Demangler;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Names a C++ or Rust function that has no linkage name, from the entries around it. It is spelled as the demangler would,
 * so that an inlined copy adds up with the real function.
 */
final class QualifiedName {
    private static final Set<Long> CPP = Set.of(0x04L, 0x11L, 0x19L, 0x1aL, 0x21L, 0x2aL, 0x2bL, 0x3aL);
    private static final long RUST = 0x1c;
    private static final int MOST_STEPS = 400;
    private static final Map<String, String> GCC_TYPES = Map.of(
            "long int", "long",
            "long unsigned int", "unsigned long",
            "short int", "short",
            "short unsigned int", "unsigned short",
            "long long int", "long long",
            "long long unsigned int", "unsigned long long",
            "__int128 unsigned", "unsigned __int128");

    private final boolean isRust;
    /** Types can be huge, and damaged ones endless. */
    private int stepsLeft = MOST_STEPS;

    private QualifiedName(boolean isRust) {
        this.isRust = isRust;
    }

    /** The linkage name, still mangled, if there is one. */
    static @Nullable String of(Die function, Supplier<String> place) {
        String linkageName = function.inherited(Attribute.LINKAGE_NAME);
        String name = linkageName != null ? linkageName : function.inherited(Attribute.NAME);
        if (linkageName != null || name == null) {
            return name;
        }
        // With link-time optimization the code is in one unit, and its source language in another.
        long language = 0;
        for (Die origin : function.origins()) {
            language = origin.unit.root.has(Attribute.LANGUAGE) ? origin.unit.root.value(Attribute.LANGUAGE) : language;
        }
        if (language != RUST && !CPP.contains(language)) {
            return name;
        }
        String qualified = new QualifiedName(language == RUST).function(function);
        return qualified.equals(name) && !describesTypes(function.origins().getLast()) ? name + place.get() : qualified;
    }

    private String function(Die function) {
        Die declaration = function.origins().getLast();
        String scope = scopeOf(declaration);
        String name = Objects.requireNonNullElse(function.inherited(Attribute.NAME), "{unnamed}");
        // As main and those declared extern "C" have, this one has its plain name for a symbol.
        boolean isPlain = scope.isEmpty() && declaration.values.has(Attribute.EXTERNAL) && !name.contains("<");
        if (isRust || isPlain) {
            return scope + name;
        }
        // A lambda's declaration lists no parameters; the definition that is inlined does.
        for (Die origin : function.origins().reversed()) {
            boolean isCopy = origin.values.has(Attribute.ABSTRACT_ORIGIN);
            if (!isCopy && origin.children().stream().anyMatch(QualifiedName::isParameter)) {
                return scope + name + parameters(origin);
            }
        }
        return scope + name + (describesTypes(declaration) ? "()" : "");
    }

    /** Empty, or ending in two colons. */
    private String scopeOf(Die die) {
        for (Die parent = die.parent(); parent != null && stepsLeft-- > 0; parent = parent.parent()) {
            if (parent.tag == Tag.SUBPROGRAM) {
                String linkageName = parent.inherited(Attribute.LINKAGE_NAME);
                return (linkageName == null
                                ? function(parent)
                                : isRust ? Demangler.demangleName(linkageName) : Demangler.demangle(linkageName))
                        + "::";
            } else if (parent.tag == Tag.NAMESPACE || Tag.isClass(parent.tag)) {
                return qualified(parent) + "::";
            }
        }
        return "";
    }

    private String qualified(Die die) {
        String name = die.inherited(Attribute.NAME);
        if (name == null || name.startsWith("<lambda")) {
            name = die.tag == Tag.NAMESPACE ? "(anonymous namespace)" : unnamed(die);
        }
        return scopeOf(die.origins().getLast()) + name;
    }

    /** The number that a symbol gives a lambda is not in DWARF, and a guess could be another lambda's. */
    private static String unnamed(Die type) {
        boolean isLambda = false;
        Die place = type;
        for (Die member : type.children()) {
            String name = member.tag == Tag.SUBPROGRAM ? member.string(Attribute.NAME) : null;
            if (name != null && name.startsWith("operator()")) {
                isLambda = true;
                place = place.values.has(Attribute.DECL_LINE) ? place : member;
            }
        }
        long line = place.values.value(Attribute.DECL_LINE);
        long column = place.values.value(Attribute.DECL_COLUMN);
        return (isLambda ? "{lambda" : "{unnamed type")
                + (line == 0 ? "" : " at " + line + (column == 0 ? "" : ":" + column)) + "}";
    }

    private String parameters(Die function) {
        List<String> types = new ArrayList<>();
        boolean isConst = addParameters(function, types);
        return "(" + String.join(", ", types) + (isConst ? ") const" : ")");
    }

    /** Returns whether {@code this} points to a constant. */
    private boolean addParameters(Die list, List<String> types) {
        boolean isConst = false;
        for (Die child : stepsLeft-- > 0 ? list.children() : List.<Die>of()) {
            if (child.tag == Tag.MORE_PARAMETERS) {
                types.add("...");
            } else if (child.tag == Tag.GNU_PARAMETER_PACK) {
                addParameters(child, types);
            } else if (child.tag == Tag.PARAMETER) {
                Die type = unqualified(child.follow(Attribute.TYPE));
                if (!child.values.has(Attribute.ARTIFICIAL)) {
                    types.add(type == null ? "?" : type(type));
                } else if (type != null && type.tag == Tag.POINTER) {
                    Die object = type.follow(Attribute.TYPE);
                    isConst |= object != null && object.tag == Tag.CONST;
                }
            }
        }
        return isConst;
    }

    /** A parameter's own const is no part of the function's type. */
    private @Nullable Die unqualified(@Nullable Die type) {
        Die bare = type;
        while (bare != null
                && (bare.tag == Tag.CONST || bare.tag == Tag.VOLATILE || bare.tag == Tag.RESTRICT || isAlias(bare))
                && stepsLeft-- > 0) {
            bare = bare.follow(Attribute.TYPE);
        }
        return bare;
    }

    /** A typedef that gives a structure its only name is none. */
    private static boolean isAlias(Die type) {
        Die target = type.tag == Tag.TYPEDEF ? type.follow(Attribute.TYPE) : null;
        return target == null
                ? type.tag == Tag.TYPEDEF && !type.values.has(Attribute.TYPE)
                : !(Tag.isClass(target.tag) || target.tag == Tag.ENUMERATION)
                        || target.inherited(Attribute.NAME) != null;
    }

    private String type(Die type) {
        if (stepsLeft-- <= 0) {
            return "?";
        }
        return switch (type.tag) {
            case Tag.BASE_TYPE -> {
                String name = Objects.requireNonNullElse(type.string(Attribute.NAME), "?");
                yield GCC_TYPES.getOrDefault(name, name);
            }
            case Tag.POINTER -> {
                Die target = type.follow(Attribute.TYPE);
                yield target != null && target.tag == Tag.FUNCTION_TYPE
                        ? targetOf(target) + " (*)" + parameters(target)
                        : targetOf(type) + "*";
            }
            case Tag.REFERENCE -> targetOf(type) + "&";
            case Tag.RVALUE_REFERENCE -> targetOf(type) + "&&";
            case Tag.CONST -> targetOf(type) + " const";
            case Tag.VOLATILE -> targetOf(type) + " volatile";
            case Tag.RESTRICT -> targetOf(type);
            case Tag.MEMBER_POINTER -> targetOf(type) + " ::*";
            case Tag.ARRAY -> targetOf(type) + " []";
            case Tag.FUNCTION_TYPE -> targetOf(type) + " " + parameters(type);
            default -> isAlias(type) ? targetOf(type) : qualified(type);
        };
    }

    private String targetOf(Die type) {
        Die target = type.follow(Attribute.TYPE);
        return target != null ? type(target) : type.values.has(Attribute.TYPE) ? "?" : "void";
    }

    private static boolean isParameter(Die die) {
        return die.tag == Tag.PARAMETER || die.tag == Tag.MORE_PARAMETERS || die.tag == Tag.GNU_PARAMETER_PACK;
    }

    /** With only line tables, a function that lists no parameters may still have some. */
    private static boolean describesTypes(Die function) {
        return function.values.has(Attribute.TYPE) || function.unit.describesTypes();
    }
}
