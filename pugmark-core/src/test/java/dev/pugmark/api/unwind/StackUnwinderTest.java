package dev.pugmark.api.unwind;

import static dev.pugmark.api.unwind.StackFrame.Method.CFI;
import static dev.pugmark.api.unwind.StackFrame.Method.CODE;
import static dev.pugmark.api.unwind.StackFrame.Method.FRAME_POINTER;
import static dev.pugmark.api.unwind.StackFrame.Method.SAMPLE;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Stacks made by hand, over small programs in assembly. A label that ends in {@code _return} follows a call. */
class StackUnwinderTest {
    private static final long BASE = 0x5555_0000L;
    private static final long SP = 0x7ffd_0000L;
    private static final String X86 = """
            .macro fn name; .type \\name,@function; \\name: ; .endm
            .macro end name; .size \\name,.-\\name; .endm
            fn root; .cfi_startproc; .cfi_undefined %rip; call leaf; root_return: hlt; .cfi_endproc; end root
            fn leaf; .cfi_startproc; ret; .cfi_endproc; end leaf
            fn bare; push %rbx; bare_body: pop %rbx; ret; end bare
            fn framed; push %rbp; mov %rsp,%rbp; call leaf; framed_return: pop %rbp; ret; end framed
            fn by_rbx; .cfi_startproc; .cfi_def_cfa %rbx,8; call saves_rbx; by_rbx_return: ret; .cfi_endproc; end by_rbx
            fn saves_rbx; .cfi_startproc; push %rbx; .cfi_def_cfa_offset 16; .cfi_offset %rbx,-16
                saves_rbx_body: pop %rbx; ret; .cfi_endproc; end saves_rbx
            fn damaged; .cfi_startproc; .cfi_escape 0x3f; ret; .cfi_endproc; end damaged
            fn cold; call leaf; cold_return: ud2; end cold
            .cfi_startproc; mov $435,%eax; .cfi_endproc; syscall; cloned: test %rax,%rax; jl 1f; jz 1f; ret
                1: .cfi_startproc; .cfi_undefined %rip; xor %ebp,%ebp; call *%rdx; hlt; .cfi_endproc
            """;
    private static final String ARM64 = """
            .macro fn name; .type \\name,%function; \\name: ; .endm
            .macro end name; .size \\name,.-\\name; .endm
            fn root; .cfi_startproc; .cfi_undefined x30; bl tabled; root_return: brk 0; .cfi_endproc; end root
            fn tabled; .cfi_startproc; stp x29,x30,[sp,-48]!; .cfi_def_cfa_offset 48
                .cfi_offset x29,-48; .cfi_offset x30,-40; mov x29,sp; blr x0
                tabled_return: ldp x29,x30,[sp],48; ret; .cfi_endproc; end tabled
            """;

    @TempDir
    Path folder;

    private final Map<String, Long> labels = new HashMap<>();
    private final List<String> warnings = new ArrayList<>();

    @Test
    void mixesMethodsUpToTheRoot() throws IOException {
        CallStack stack = x86().build()
                .unwind(
                        Map.of("rip", at("bare_body"), "rsp", SP, "rbp", SP + 16),
                        words(7, at("framed_return"), 0, at("root_return")));
        assertThat(stack.frames())
                .extracting(StackFrame::address)
                .containsExactly(at("bare_body"), at("framed_return"), at("root_return"));
        assertThat(stack.frames()).extracting(StackFrame::method).containsExactly(SAMPLE, CODE, FRAME_POINTER);
        assertThat(stack.frames()).extracting(StackFrame::isReturnAddress).containsExactly(false, true, true);
        assertThat(stack.isComplete()).isTrue();
    }

    @Test
    void followsOtherRegistersWhenARuleNeedsThem() throws IOException {
        CallStack stack = x86().build()
                .unwind(
                        Map.of("rip", at("saves_rbx_body"), "rsp", SP, "rbx", 1L),
                        words(SP + 32, at("by_rbx_return"), 0, 0, at("root_return")));
        assertEnds(stack, 3, CallStack.End.ROOT);
    }

    @Test
    void eachEndHasItsReason() throws IOException {
        StackUnwinder unwinder =
                x86().map(0x1000, 0x2000, 0, folder.resolve("gone")).build();
        assertEnds(from(unwinder, "leaf", at("root_return")), 2, CallStack.End.ROOT);
        assertEnds(from(unwinder, "leaf", at("framed_return")), 2, CallStack.End.STACK_COPY_TOO_SHORT);
        assertEnds(from(unwinder, "leaf", 0x1234), 2, CallStack.End.BINARY_MISSING);
        assertEnds(from(unwinder, "leaf", 0xdead_beefL), 1, CallStack.End.CORRUPT);
        assertEnds(from(unwinder, "damaged", at("root_return")), 1, CallStack.End.CORRUPT);

        assertEnds(unwinder.unwind(Map.of(), words()), 0, CallStack.End.REGISTERS_MISSING);
        assertThat(warnings)
                .satisfiesExactly(
                        missing -> assertThat(missing).contains("gone"),
                        table -> assertThat(table).contains(".eh_frame is damaged"));

        StackUnwinder byTablesOnly = x86().methods(Set.of(CFI)).build();
        assertEnds(from(byTablesOnly, "bare", at("root_return")), 1, CallStack.End.NO_UNWIND_INFO);
        assertEnds(from(byTablesOnly, "by_rbx", at("root_return")), 1, CallStack.End.REGISTERS_MISSING);
    }

    @Test
    void aLoopingStackEnds() throws IOException {
        assertEnds(from(x86().build(), "framed_return", 0, SP + 8, at("framed_return")), 2, CallStack.End.CORRUPT);
    }

    @Test
    void inventsNoFrameFromAWordThatFollowsNoCall() throws IOException {
        StackUnwinder unwinder = x86().build();
        assertEnds(from(unwinder, "bare", at("framed")), 1, CallStack.End.NO_UNWIND_INFO);
        // The top of the stack would be the return address if this were a whole function.
        assertEnds(from(unwinder, "cold", at("root_return"), 0, 0), 1, CallStack.End.NO_UNWIND_INFO);
    }

    @Test
    void onArm64StaysOnTheFrameChainOnceTheStackPointerIsLost() throws IOException {
        StackUnwinder unwinder =
                assemble("aarch64", ARM64).mapGeneratedCode(0x1000, 0x2000).build();
        long signedIn39Bits = at("root_return") | 0x5aL << 39;
        CallStack stack = unwinder.unwind(
                Map.of("pc", 0x1000L, "sp", SP, "x29", SP),
                words(SP + 32, at("tabled_return") | 0x2aL << 48, 0, 0, 0, signedIn39Bits));
        assertThat(stack.frames())
                .extracting(StackFrame::address)
                .containsExactly(0x1000L, at("tabled_return"), at("root_return"));
        assertThat(stack.isComplete()).isTrue();
    }

    @Test
    void afterCloneTheParentHasItsCallerAndTheChildHasNone() throws IOException {
        StackUnwinder unwinder = x86().build();
        CallStack parent =
                unwinder.unwind(Map.of("rip", at("cloned"), "rsp", SP, "rax", -38L), words(at("root_return")));
        assertThat(parent.frames()).extracting(StackFrame::address).containsExactly(at("cloned"), at("root_return"));
        assertThat(parent.isComplete()).isTrue();
        CallStack child = unwinder.unwind(Map.of("rip", at("cloned"), "rsp", SP, "rax", 0L), words(at("root_return")));
        assertThat(child.frames()).extracting(StackFrame::address).containsExactly(at("cloned"));
        assertThat(child.isComplete()).isTrue();
    }

    @Test
    void refusesUnknownNames() {
        assertThatThrownBy(() -> StackUnwinder.builder("vax")).hasMessageContaining("x86_64");
        assertThatThrownBy(() -> StackUnwinder.builder("s390x").build().unwind(Map.of("rip", 0L), words()))
                .hasMessageContaining("no register 'rip'");
    }

    @Test
    void onArm64TheVectorLengthGivesTheSizeOfAnSveFrame() throws IOException {
        // As GCC writes it: the CFA is sp + 8 * vg.
        StackUnwinder unwinder = assemble("aarch64", ARM64 + """
                .arch armv8-a+sve
                fn scalable; .cfi_startproc; addvl sp,sp,-1; .cfi_escape 0x0f,8,0x8f,0,0x92,0x2e,0,0x38,0x1e,0x22
                    scalable_body: br x0; .cfi_endproc; end scalable
                """).build();
        CallStack stack = unwinder.unwind(
                Map.of("pc", at("scalable_body"), "sp", SP, "x30", at("tabled_return"), "vg", 4L),
                words(1, 2, 3, 4, 0, at("root_return"), 0, 0, 0, 0));
        assertEnds(stack, 3, CallStack.End.ROOT);
    }

    private static void assertEnds(CallStack stack, int frames, CallStack.End end) {
        assertThat(stack.end()).as("%s", stack).isEqualTo(end);
        assertThat(stack.frames()).hasSize(frames);
    }

    private CallStack from(StackUnwinder unwinder, String label, long... stack) {
        return unwinder.unwind(Map.of("rip", at(label), "rsp", SP, "rbp", SP + 8), words(stack));
    }

    private StackUnwinder.Builder x86() throws IOException {
        return assemble("x86_64", X86);
    }

    private StackUnwinder.Builder assemble(String arch, String source) throws IOException {
        Files.writeString(folder.resolve("f.s"), source);
        Run.in(folder, Prerequisites.tool(arch + "-linux-gnu-gcc"), "-shared", "-nostdlib", "f.s", "-o", "f.so")
                .succeeded();
        for (String line : Run.in(folder, Prerequisites.tool("nm"), "f.so").lines()) {
            labels.put(line.substring(19), BASE + Long.parseLong(line.substring(0, 16), 16));
        }
        return StackUnwinder.builder(arch)
                .map(BASE, BASE + 0x2000, 0, folder.resolve("f.so"))
                .onRemark(warnings::add);
    }

    private long at(String label) {
        return requireNonNull(labels.get(label), label);
    }

    private static byte[] words(long... values) {
        ByteBuffer bytes = ByteBuffer.allocate(8 * values.length).order(ByteOrder.LITTLE_ENDIAN);
        bytes.asLongBuffer().put(values);
        return bytes.array();
    }
}
