/** What ran, from a recording with a hardware trace. Start at {@link dev.pugmark.api.flow.ExecutionTrace}. */
@NullMarked
package dev.pugmark.api.flow;

import org.jspecify.annotations.NullMarked;
