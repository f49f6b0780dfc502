package dev.pugmark.export.compilers;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.text.TextBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The profiles that make a binary faster. */
public enum CompilerFormat {
    LLVM_SAMPLE,
    BOLT,
    AUTOFDO;

    /** Null for any other format. */
    public static @Nullable CompilerFormat named(String name) {
        for (CompilerFormat format : values()) {
            if (format.name().replace('_', '-').equalsIgnoreCase(name)) {
                return format;
            }
        }
        return null;
    }

    /** Fails if the profile would be empty. */
    public TextBuffer write(ChosenBinary binary, Consumer<Finding> remarks) {
        return switch (this) {
            case LLVM_SAMPLE -> new LlvmSamples(binary, remarks).toText();
            case BOLT -> new BoltProfile(binary, remarks).toText();
            case AUTOFDO -> new AutoFdoText(binary).toText();
        };
    }
}
