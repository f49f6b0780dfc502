/** What it takes to read a managed runtime from outside its process, whichever runtime it is. */
@NullMarked
package dev.pugmark.linux.runtime;

import org.jspecify.annotations.NullMarked;
