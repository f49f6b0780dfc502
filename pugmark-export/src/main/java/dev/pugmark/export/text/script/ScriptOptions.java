package dev.pugmark.export.text.script;

/** What {@code script} prints. {@code maxStack} counts frames before inlined ones are expanded. */
public record ScriptOptions(
        FieldChoice fields, boolean nanoseconds, boolean inline, boolean hideCallGraph, int maxStack) {}
