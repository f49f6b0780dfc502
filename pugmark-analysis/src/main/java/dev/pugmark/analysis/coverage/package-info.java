/** Which lines, branches and functions of a program ran in a trace, and how often. */
@NullMarked
package dev.pugmark.analysis.coverage;

import org.jspecify.annotations.NullMarked;
