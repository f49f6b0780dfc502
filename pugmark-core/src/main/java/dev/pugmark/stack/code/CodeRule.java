package dev.pugmark.stack.code;

import dev.pugmark.binary.arch.Rule;
import org.jspecify.annotations.Nullable;

/**
 * A rule that was read from instructions.
 *
 * @param isLinked whether the frame is complete, so that the frame pointer or back chain leads to the same caller
 * @param byStackPointer the same without the frame pointer, which is not known of a thread that waits; null if the frame has no fixed size
 */
public record CodeRule(
        Rule rule, boolean isLinked, @Nullable Rule byStackPointer) {}
