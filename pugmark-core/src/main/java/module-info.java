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
    exports dev.pugmark.base.bytes to
            dev.pugmark.linux;
    exports dev.pugmark.base.text to
            dev.pugmark.linux;
    exports dev.pugmark.binary.arch to
            dev.pugmark.linux;
    exports dev.pugmark.binary.elf to
            dev.pugmark.linux;
    exports dev.pugmark.binary.jit to
            dev.pugmark.linux;
    exports dev.pugmark.binary.symbols to
            dev.pugmark.linux;
    exports dev.pugmark.machine.identity to
            dev.pugmark.linux;
    exports dev.pugmark.machine.image to
            dev.pugmark.linux;
    exports dev.pugmark.machine.state to
            dev.pugmark.linux;
    exports dev.pugmark.stack.code to
            dev.pugmark.linux;
    exports dev.pugmark.pass to
            dev.pugmark.linux;
    exports dev.pugmark.recording.perfdata to
            dev.pugmark.linux;
    exports dev.pugmark.recording.records to
            dev.pugmark.linux;
    exports dev.pugmark.stack.unwind to
            dev.pugmark.linux;

    uses dev.pugmark.machine.identity.RunningSystem;
}
