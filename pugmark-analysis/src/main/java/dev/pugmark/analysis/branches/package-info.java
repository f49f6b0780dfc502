/** Counts the ranges that ran and the branches that were taken in each binary, from any source. */
@NullMarked
package dev.pugmark.analysis.branches;

import org.jspecify.annotations.NullMarked;
