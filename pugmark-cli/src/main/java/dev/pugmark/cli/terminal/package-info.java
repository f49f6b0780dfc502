/** The interactive screens of report and top. */
@NullMarked
package dev.pugmark.cli.terminal;

import org.jspecify.annotations.NullMarked;
