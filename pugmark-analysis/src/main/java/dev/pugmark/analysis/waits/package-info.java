/** Says where the elapsed time went: which waits held a program up, and which were only for work. */
@NullMarked
package dev.pugmark.analysis.waits;

import org.jspecify.annotations.NullMarked;
