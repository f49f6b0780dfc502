package dev.pugmark.sql;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Kernel;
import dev.pugmark.machine.image.Location;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.stack.frame.Stack;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Ids that are hashes of content, and so are the same on every machine and in every run. Exported tables hold them, so
 * the way they are computed must never change. An instance remembers those of one pass, for one thread.
 */
final class ContentIds {
    /** A recording's ends hold its host, command, first records and last times. */
    private static final int BYTES_AT_EACH_END = 1 << 16;

    private static final int PERF_ID_DIGITS = 40;
    private static final int MD5_DIGITS = 32;
    private static final int XXHASH_DIGITS = 16;

    private long[] byLocation = new long[1024];

    /** The place counts too: rows of a copy must not join with those of its original. */
    static long ofRecording(Input input, String place) {
        long hash = mix(0, place);
        for (MappedFile file : input.files()) {
            long length = Math.min(file.size(), BYTES_AT_EACH_END);
            hash = mix(hash, file.size());
            hash = mix(hash, file.slice(0, length, ByteOrder.LITTLE_ENDIAN));
            hash = mix(hash, file.slice(file.size() - length, length, ByteOrder.LITTLE_ENDIAN));
        }
        return hash;
    }

    /** Without the zeros with which older versions of perf pad a short one. */
    static @Nullable String buildIdOf(Image image) {
        BuildId id = image.buildId();
        if (id == null) {
            return null;
        }
        String hex = id.hex();
        int end = hex.length();
        while (end > 0 && hex.charAt(end - 1) == '0') {
            end--;
        }
        return hex.length() != PERF_ID_DIGITS || end > MD5_DIGITS
                ? hex
                : hex.substring(0, end > XXHASH_DIGITS ? MD5_DIGITS : XXHASH_DIGITS);
    }

    /** The offset in the file. For a kernel it is counted from the start of its text, which each boot moves. */
    static long offsetOf(Location location) {
        Image image = location.image();
        Kernel kernel = image.kind() == Image.Kind.KERNEL ? image.owner().kernelOf(image) : null;
        return location.offset() - (kernel == null ? 0 : kernel.referenceAddress());
    }

    /** The id of the real function's frame. It needs no debug information. */
    long ofFrame(Location location) {
        int slot = location.id();
        return slot < byLocation.length && byLocation[slot] != 0 ? byLocation[slot] : compute(location);
    }

    /** {@code level} is 0 for the real function, 1 for what is inlined into it, and so on. */
    long ofFrame(Location location, int level) {
        return level == 0 ? ofFrame(location) : mix(ofFrame(location), level);
    }

    long ofStack(Stack stack) {
        long hash = stack.size();
        for (int i = 0; i < stack.size(); i++) {
            hash = mix(hash, ofFrame(stack.location(i)));
        }
        return hash;
    }

    private long compute(Location location) {
        String buildId = buildIdOf(location.image());
        Symbol symbol = location.symbol();
        // A path can stand for several builds, and an address of generated code for several functions.
        long binary = buildId != null
                ? mix(0, buildId)
                : mix(mix(1, location.image().path()), symbol == null ? "" : symbol.rawName());
        if (location.id() >= byLocation.length) {
            byLocation = Arrays.copyOf(byLocation, 2 * location.id());
        }
        long id = mix(binary, offsetOf(location));
        byLocation[location.id()] = id;
        return id;
    }

    private static long mix(long seed, String text) {
        long hash = mix(seed, text.length());
        for (int i = 0; i < text.length(); i++) {
            hash = mix(hash, text.charAt(i));
        }
        return hash;
    }

    private static long mix(long seed, Bytes bytes) {
        long hash = seed;
        for (int at = 0; at + Long.BYTES <= bytes.length(); at += Long.BYTES) {
            hash = mix(hash, bytes.i64(at));
        }
        return hash;
    }

    /** The finalizer of SplitMix64. */
    private static long mix(long hash, long value) {
        long bits = (hash + 1) * 0x9e3779b97f4a7c15L + value;
        bits = (bits ^ bits >>> 30) * 0xbf58476d1ce4e5b9L;
        bits = (bits ^ bits >>> 27) * 0x94d049bb133111ebL;
        return bits ^ bits >>> 31;
    }
}
