package dev.pugmark.trace.etm;

/** The six formats of atom packet, which are a header and nothing else. */
final class Atoms {
    static final int FIRST_HEADER = 0xc0;
    /** For each header from the first on, its atoms, and their number in the top byte. */
    static final int[] BY_HEADER = atomTable();

    private Atoms() {}

    private static int[] atomTable() {
        int[] table = new int[64];
        for (int header = FIRST_HEADER; header <= 0xff; header++) {
            String atoms = atomsOf(header);
            int entry = atoms.length() << 24;
            for (int i = 0; i < atoms.length(); i++) {
                entry |= atoms.charAt(i) == 'E' ? 1 << i : 0;
            }
            table[header - FIRST_HEADER] = entry;
        }
        return table;
    }

    /** The oldest first. */
    private static String atomsOf(int header) {
        return switch (header) {
            case 0xd5 -> "NNNNN";
            case 0xd6 -> "NENEN";
            case 0xd7 -> "ENENE";
            case 0xf5 -> "NEEEE";
            case 0xdc -> "NEEE";
            case 0xdd -> "NNNN";
            case 0xde -> "NENE";
            case 0xdf -> "ENEN";
            case 0xf6, 0xf7 -> spell(header, 1);
            case 0xd8, 0xd9, 0xda, 0xdb -> spell(header, 2);
            default ->
                header >= 0xf8 ? spell(header, 3) : "E".repeat((header & 0x1f) + 3) + (header < 0xe0 ? 'E' : 'N');
        };
    }

    static String spell(long bits, int count) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < count; i++) {
            text.append((bits >> i & 1) != 0 ? 'E' : 'N');
        }
        return text.toString();
    }
}
