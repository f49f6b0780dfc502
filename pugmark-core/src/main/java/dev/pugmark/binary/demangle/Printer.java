package dev.pugmark.binary.demangle;

import dev.pugmark.binary.demangle.Node.Kind;

/** Prints a parsed C++ symbol in the spelling of {@code c++filt}. */
final class Printer {
    private final Output out = new Output();
    private final Budget budget = new Budget();
    private final Templates templates = new Templates(budget);
    private final TypePrinter types = new TypePrinter(this, out, templates, budget);
    /** The template whose name is being printed: a conversion operator's target refers forward to its arguments. */
    private Node currentTemplate = Node.NOTHING;

    private Printer() {}

    static String print(Node symbol) {
        Printer printer = new Printer();
        printer.node(symbol);
        return printer.out.toString();
    }

    void node(Node node) {
        budget.enter();
        switch (node.kind) {
            case NAME, TEXT, STRUCTOR -> out.add(node.text);
            case SEQUENCE, ATOM -> {
                for (Node part : node.parts) {
                    node(part);
                }
            }
            case MEMBER, LOCAL -> {
                node(node.first());
                out.add("::");
                node(node.second());
            }
            case TEMPLATE -> template(node);
            case LIST, PACK -> list(node);
            case CONVERSION -> conversion(node.first());
            case EXPANSION -> expansion(node.first());
            case PACK_SIZE -> out.add(Integer.toString(templates.size(node.first())));
            case FOLD -> withPackIndex(Templates.WHOLE_PACK, node.first());
            case PARAMETER -> parameter(node);
            case LAMBDA -> lambda(node);
            case OPERAND -> operand(node.first());
            case FUNCTION -> function(node.first(), node.second());
            case FUNCTION_TYPE, ARRAY, POINTER, REFERENCE, MEMBER_POINTER, QUALIFIED, SUFFIXED -> {
                types.before(node);
                types.after(node);
            }
        }
        budget.leave();
    }

    private void template(Node template) {
        Node outer = currentTemplate;
        currentTemplate = template;
        node(template.first());
        currentTemplate = outer;
        out.add(out.last() == '<' ? " <" : "<");
        list(template.second());
        out.add(out.last() == '>' ? " >" : ">");
    }

    /** Empty packs at the end leave no comma. */
    private void list(Node list) {
        int end = out.length();
        for (int i = 0; i < list.parts.length; i++) {
            if (i > 0) {
                out.add(", ");
            }
            int start = out.length();
            node(list.parts[i]);
            if (out.length() > start) {
                end = out.length();
            }
        }
        out.cutTo(end);
    }

    private void conversion(Node target) {
        Templates.Scope scope = templates.scope;
        templates.enter(currentTemplate);
        out.add("operator ");
        node(target);
        templates.scope = scope;
    }

    private void expansion(Node pattern) {
        Node pack = templates.packIn(pattern);
        if (pack == null) {
            operand(pattern);
            out.add("...");
            return;
        }
        for (int i = 0; i < pack.parts.length; i++) {
            out.add(i > 0 ? ", " : "");
            withPackIndex(i, pattern);
        }
    }

    private void withPackIndex(int index, Node pattern) {
        int outer = templates.packIndex;
        templates.packIndex = index;
        node(pattern);
        templates.packIndex = outer;
    }

    private void parameter(Node parameter) {
        Node lambda = templates.lambda;
        if (lambda == null) {
            Templates.Scope scope = templates.scope;
            node(templates.resolve(parameter));
            templates.scope = scope;
        } else if (parameter.number < lambda.first().parts.length) {
            out.add(lambda.first().parts[parameter.number].text);
        } else {
            out.add("auto:");
            out.add(Integer.toString(parameter.number + 1));
        }
    }

    private void lambda(Node lambda) {
        Node outer = templates.lambda;
        templates.lambda = lambda;
        out.add("{lambda");
        if (lambda.first().parts.length > 0) {
            node(Node.around("<", lambda.first(), ">"));
        }
        out.add("(");
        node(lambda.second());
        out.add(")#");
        out.add(Integer.toString(lambda.number));
        out.add("}");
        templates.lambda = outer;
    }

    private void operand(Node operand) {
        boolean simple = operand.kind == Kind.NAME || operand.kind == Kind.MEMBER || operand.kind == Kind.ATOM;
        out.add(simple ? "" : "(");
        node(operand);
        out.add(simple ? "" : ")");
    }

    private void function(Node name, Node type) {
        Templates.Scope outer = templates.scope;
        templates.enter(name.entity());
        Templates.Scope own = templates.scope;
        types.before(type);
        templates.scope = outer;
        node(name);
        templates.scope = own;
        types.after(type);
        templates.scope = outer;
    }
}
