/** Profiles for compilers and for BOLT. */
@NullMarked
package dev.pugmark.export.compilers;

import org.jspecify.annotations.NullMarked;
