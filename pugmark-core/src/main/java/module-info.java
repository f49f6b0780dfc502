/** Reads recordings and hardware traces, and unwinds stacks. Start at {@link dev.pugmark.api.Recording}. */
// Two libraries have only a name in their manifest, and dev.pugmark.linux is built after this module.
@SuppressWarnings({"requires-automatic", "module"})
module dev.pugmark.core {
    requires transitive org.jspecify;
    requires com.github.luben.zstd_jni;
    requires it.unimi.dsi.fastutil.core;
    requires jdk.zipfs;
    requires org.apache.commons.io;
    requires org.lz4.java;
    requires org.tukaani.xz;

    exports dev.pugmark;
    exports dev.pugmark.api;
    exports dev.pugmark.api.flow;
    exports dev.pugmark.api.unwind;
    exports dev.pugmark.arch to
            dev.pugmark.linux;
    exports dev.pugmark.bytes to
            dev.pugmark.linux;
    exports dev.pugmark.elf to
            dev.pugmark.linux;
    exports dev.pugmark.image to
            dev.pugmark.linux;
    exports dev.pugmark.image.identity to
            dev.pugmark.linux;
    exports dev.pugmark.jit to
            dev.pugmark.linux;
    exports dev.pugmark.machine to
            dev.pugmark.linux;
    exports dev.pugmark.model to
            dev.pugmark.linux;
    exports dev.pugmark.perfdata to
            dev.pugmark.linux;
    exports dev.pugmark.pipeline to
            dev.pugmark.linux;
    exports dev.pugmark.records to
            dev.pugmark.linux;
    exports dev.pugmark.symbols to
            dev.pugmark.linux;
    exports dev.pugmark.unwind to
            dev.pugmark.linux;

    uses dev.pugmark.image.identity.RunningSystem;
}
