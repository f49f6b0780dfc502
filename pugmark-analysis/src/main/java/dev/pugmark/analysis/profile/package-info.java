/** Samples added up by call stack. */
@NullMarked
package dev.pugmark.analysis.profile;

import org.jspecify.annotations.NullMarked;
