/** Works out a function's unwind rules from its instructions. */
@NullMarked
package dev.pugmark.stack.code;

import org.jspecify.annotations.NullMarked;
