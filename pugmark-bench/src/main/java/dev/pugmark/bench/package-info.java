/** Benchmarks of whole commands, each in a cold JVM, beside their peers. */
@NullMarked
package dev.pugmark.bench;

import org.jspecify.annotations.NullMarked;
