package dev.pugmark.export.text.script;

import java.util.Set;

/**
 * What {@code script} prints.
 *
 * @param maxStack counts frames before inlined ones are expanded
 * @param sideRecords the types of the records that are printed among the samples
 */
public record ScriptOptions(
        FieldChoice fields,
        boolean nanoseconds,
        boolean inline,
        boolean hideCallGraph,
        int maxStack,
        Set<Integer> sideRecords) {}
