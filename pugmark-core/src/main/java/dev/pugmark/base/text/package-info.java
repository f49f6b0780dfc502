/** Numbers, JSON and untrusted names as text. */
@NullMarked
package dev.pugmark.base.text;

import org.jspecify.annotations.NullMarked;
