package dev.pugmark.binary.dwarf;

import dev.pugmark.base.bytes.Cursor;
import java.util.Arrays;

/** The shape that a kind of entry has: its tag, and the attributes with their forms. */
final class Abbreviation {
    private static final int MAX_ATTRIBUTES = 256;

    final int tag;
    final boolean isDeclaration;
    final boolean hasChildren;
    final boolean isFunction;
    final boolean isInlinedCall;
    final boolean isNamespace;
    final boolean hasCode;

    private final Encoding encoding;
    private final int[] slots;
    private final int[] forms;
    private final long[] constants;
    /** How to pass the attributes: a positive step is a number of bytes, a negative one a form of variable size. */
    private final int[] steps;
    /** The step that is the link to the sibling, or -1. */
    private final int siblingStep;

    Abbreviation(Cursor in, Encoding encoding) {
        this.encoding = encoding;
        tag = (int) in.uleb();
        isFunction = tag == Tag.SUBPROGRAM;
        isInlinedCall = tag == Tag.INLINED_SUBROUTINE;
        isNamespace = tag == Tag.NAMESPACE || tag == Tag.MODULE;
        hasChildren = in.u8() != 0;
        int start = in.position();
        int count = skipAttributeList(in);
        in.seek(start);
        slots = new int[count];
        forms = new int[count];
        constants = new long[count];
        int[] plan = new int[count];
        int planned = 0;
        int sibling = -1;
        boolean code = false;
        boolean declares = false;
        for (int i = 0; i < count; i++) {
            slots[i] = Attribute.slotOf((int) in.uleb());
            forms[i] = (int) (in.uleb() & Integer.MAX_VALUE);
            constants[i] = forms[i] == Form.IMPLICIT_CONST ? in.sleb() : 0;
            code |= slots[i] == Attribute.HIGH_PC || slots[i] == Attribute.RANGES;
            declares |= slots[i] == Attribute.DECLARATION;
            int size = Form.size(forms[i], encoding);
            if (slots[i] == Attribute.SIBLING && Form.isUnitReference(forms[i])) {
                sibling = planned;
                plan[planned++] = -forms[i];
            } else if (size == Form.VARIABLE_SIZE) {
                plan[planned++] = -forms[i];
            } else if (planned > 0 && plan[planned - 1] > 0) {
                plan[planned - 1] += size;
            } else if (size > 0) {
                plan[planned++] = size;
            }
        }
        hasCode = code;
        isDeclaration = declares;
        steps = Arrays.copyOf(plan, planned);
        siblingStep = sibling;
    }

    /** Passes a list of attributes and forms in {@code .debug_abbrev}, and returns its length. */
    static int skipAttributeList(Cursor in) {
        for (int count = 0; count <= MAX_ATTRIBUTES; count++) {
            long attribute = in.uleb();
            long form = in.uleb();
            if (attribute == 0 && form == 0) {
                return count;
            }
            if (form == Form.IMPLICIT_CONST) {
                in.uleb();
            }
        }
        throw in.damaged("an abbreviation has more than " + MAX_ATTRIBUTES + " attributes");
    }

    /** Passes the values of an entry. Returns the offset of its sibling in the unit, or 0 if it gives none. */
    long skip(Cursor in) {
        long sibling = 0;
        for (int i = 0; i < steps.length; i++) {
            int step = steps[i];
            if (step > 0) {
                in.skip(step);
            } else {
                long value = Form.read(Form.direct(-step, in), in, encoding);
                sibling = i == siblingStep ? value : sibling;
            }
        }
        return sibling;
    }

    /** Reads the values of an entry. Returns what {@link #skip} does. */
    long read(Cursor in, Entry entry) {
        entry.clear();
        for (int i = 0; i < forms.length; i++) {
            int form = Form.direct(forms[i], in);
            entry.set(slots[i], form, form == Form.IMPLICIT_CONST ? constants[i] : Form.read(form, in, encoding));
        }
        return siblingStep < 0 ? 0 : entry.value(Attribute.SIBLING);
    }
}
