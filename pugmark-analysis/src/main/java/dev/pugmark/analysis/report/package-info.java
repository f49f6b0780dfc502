/** The table of where the time goes, with its call graphs, in perf's layout. */
@NullMarked
package dev.pugmark.analysis.report;

import org.jspecify.annotations.NullMarked;
