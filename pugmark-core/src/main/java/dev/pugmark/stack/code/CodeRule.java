package dev.pugmark.stack.code;

import dev.pugmark.binary.arch.Rule;

/**
 * A rule that was read from instructions.
 *
 * @param isLinked whether the frame is complete, so that the frame pointer or back chain leads to the same caller
 */
public record CodeRule(Rule rule, boolean isLinked) {}
