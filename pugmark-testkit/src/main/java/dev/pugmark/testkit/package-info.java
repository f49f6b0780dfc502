/** What the tests of all modules share. */
@NullMarked
package dev.pugmark.testkit;

import org.jspecify.annotations.NullMarked;
