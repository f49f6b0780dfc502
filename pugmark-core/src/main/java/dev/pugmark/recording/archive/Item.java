package dev.pugmark.recording.archive;

import dev.pugmark.base.bytes.MappedFile;

/**
 * A file on its way into an archive.
 *
 * @param key what it is asked for by, among those of its role
 * @param origin where it was found
 */
public record Item(Role role, String key, String origin, MappedFile content) {
    public Item(Role role, String key, MappedFile content) {
        this(role, key, content.name(), content);
    }
}
