/** One file that holds a recording and all that is needed to read it elsewhere. */
@NullMarked
package dev.pugmark.recording.archive;

import org.jspecify.annotations.NullMarked;
