package dev.pugmark.export.text.flow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.recording.perfdata.Bare;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.testkit.PtPackets;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each test is code at 0x1000, packets, and the flow that they make. */
class PacketRulesTest {
    @TempDir
    Path folder;

    private String cpu = "0/0";

    @Test
    void aDeferredTipComesAfterTheBitsThatRanAfterIt() throws IOException {
        // 1000 je 1002; 1002 call *%rax; 1004 nop; 1005 hlt; 1006 ret
        assertThat(flow("7400 ffd0 90 f4 c3", start().tnt("NT").tip(0x1006).stopAt(0x1005)))
                .isEqualTo("1000 1002 1006 1004");
    }

    @Test
    void theModeChangesAtTheNextTip() throws IOException {
        // 1000 ljmp *(%rax); in 16 bits 1002 mov $1,%ax; 1005 ljmp *(%bx); in 32 bits 1007 inc %eax; 1008 nop
        PtPackets packets = start().mode(16).tip(0x1002).mode(32).tip(0x1007).stopAt(0x1009);
        assertThat(flow("ff28 b80100 ff2f 40 90 f4", packets)).isEqualTo("1000 1002 1005 1007 1008");
    }

    @Test
    void aFilterEndsTheTraceAtTheBranchThatLeavesIt() throws IOException {
        // 1000 jmp 1002; 1002 call 2000; 1007 je 2000; 100d hlt
        PtPackets packets = start().disable(0x2000).enable(0x1007).disable(0x2000);
        assertThat(flow("eb00 e8f90f0000 0f84f30f0000 f4", packets)).isEqualTo("1000 1002 1007");
    }

    @Test
    void aCallOutOfTheFilterLeavesNothingOnTheReturnStack() throws IOException {
        // 1000 call 1007; 1005 nop; 1006 hlt; 1007 call 2000; 100c ret
        PtPackets packets = start().disable(0x2000).enable(0x100c).tnt("T").stopAt(0x1006);
        assertThat(flow("e802000000 90 f4 e8f40f0000 c3", packets)).isEqualTo("1000 1007 100c 1005");
    }

    @Test
    void aChangeOfPageTablesCanEndTheTrace() throws IOException {
        assertThat(flow("90 0f22d8 90 f4", start().disable(0))).isEqualTo("1000 1001");
    }

    @Test
    void aPipExcusesOnlyTheChangeOfPageTablesBeforeTheNextBranch() throws IOException {
        // 1000 je 1002; 1002 mov %rax,%cr3; 1005 je 1007; 1007 mov %rax,%cr3; 100a nop; 100b hlt
        PtPackets packets = start().tnt("T").raw("0243 000100000000").tnt("T").disable(0);
        // The last bytes of a trace never take the quick way.
        packets.raw("00".repeat(32));
        assertThat(flow("7400 0f22d8 7400 0f22d8 90 f4", packets)).isEqualTo("1000 1002 1005 1007");
    }

    @Test
    void anAbsoluteJumpTakesATip() throws IOException {
        // 1000 jmpabs 100b; 100b add %r16d,%eax
        assertThat(flow(
                        "d500a10b10000000000000 d54001c0 f4",
                        start().tip(0x100b).stopAt(0x100f)))
                .isEqualTo("1000 100b");
    }

    @Test
    void eventsOwnTheirFupsAndAreShownWhereTheyHappen() throws IOException {
        // 1000 ptwrite %eax; 1004 ptwrite %eax; 1008 mwait; 100b sti; 100c nop; 100d nop
        PtPackets packets = start().raw("0212 2a000000")
                .raw("0292 07000000")
                .fup(0x1004)
                .raw("02c2 20000000 01000000 0222 0020 02e2")
                .fup(0x1008)
                .raw("02a2 2201000000")
                .raw("9905")
                .fup(0x100c)
                .raw("0263 81 0c 44332211 14 88776655 02b3")
                .fup(0x100c)
                .raw("d9 c0 1a 0300")
                .fup(0x100d)
                .raw("0253 00 aa0bf00000000000 0213 01 0e")
                .stopAt(0x100e);
        String code = "f30faee0 f30faee0 0f01c9 fb 90 90 f4";
        assertThat(flow(code, packets)).isEqualTo("1000 1004 1008 100b 100c 100d");
        assertThat(run(code, packets, "text").out())
                .containsSubsequence(
                        "1000 ",
                        "[ptwrite payload: 0x2a]",
                        "[ptwrite payload: 0x7]",
                        "1004 ",
                        "[mwait hints: 0x20",
                        "[power entry hw: 0 cstate: 2",
                        "[execution stopped]",
                        "[power exit deepest cstate: 2",
                        "1008 ",
                        "[triggers: 0x1a instructions: 3]",
                        "[event interrupt vector: 14 page fault address: 0xf00baa]");
        assertThat(run(code, packets, "packets").out())
                .contains(
                        "bbp\t1\t4\n",
                        "bip\t1\t11223344\n",
                        "bip\t2\t55667788\n",
                        "bep\t1\n",
                        "trig\t1a\t1\t3\n",
                        "cfe\t1\te\t0\n");
    }

    @Test
    void anOverflowIsAGapThatEndsAtTheNextAddress() throws IOException {
        String code = "7400 90 90 f4";
        PtPackets packets = start().tnt("T").overflow().fup(0x1003).stopAt(0x1004);
        Run run = run(code, packets, "ip").succeeded();
        assertThat(run.lines()).containsExactly("1000", "1003");
        assertThat(run.err())
                .contains("at trace offset 0x1e: overflow", "resumed at 0x1003, 2 bytes on", "1 gap (overflow)");
        assertThat(run(code, packets, "ip", report -> report.isStrict = true).status())
                .isEqualTo(1);
    }

    @Test
    void theErrataAfterAnOverflowAreWorkedAround() throws IOException {
        // The FUP is missing; there is a FUP, or a TIP.PGD, although tracing is off; the OVF is inside a CYC.
        cpu = "6/78";
        for (PtPackets packets : List.of(
                start().overflow().tip(0x1002),
                start().overflow().fup(0x1001).enable(0x1002),
                start().overflow().disable(0x1001).enable(0x1002),
                start().raw("07").overflow().fup(0x1002))) {
            Run run = run("90 90 90 f4", packets.stopAt(0x1003), "ip");
            assertThat(run.lines()).containsExactly("1002");
            assertThat(run.err()).contains("1 gap (overflow)").doesNotContain("damaged");
        }
    }

    @Test
    void aPsbCanHaveAFupJustBeforeTracingIsEnabled() throws IOException {
        assertThat(flow("90 90 f4", start().enable(0x1001).stopAt(0x1002))).isEqualTo("1001");
    }

    @Test
    void theErrataOfOneModelApplyToItAlone() throws IOException {
        PtPackets entry = start().stopAt(0x1000);
        assertThat(run("0f01c2", entry, "ip").lines()).isEmpty();
        cpu = "6/85";
        assertThat(flow("0f01c2", entry)).isEqualTo("1000");
        assertThat(flow("90 f4", start().raw("0273 0101 01 0100 d1").stopAt(0x1001)))
                .isEqualTo("1000");
        // 1000 je 1005; 1002 nop; 1003 jmp *%rax; 1005 hlt; 1006 nop. The bit before the abort is wrong.
        cpu = "6/61";
        assertThat(flow(
                        "7403 90 ffe0 f4 90 f4",
                        start().tnt("N").raw("9922").fup(0x1005).tip(0x1006).stopAt(0x1007)))
                .isEqualTo("1000 1006");
    }

    @Test
    void aMismatchNamesTheInstructionAndBothPackets() throws IOException {
        Run run = run("90 7400 90 f4", start().tip(0x1003).stopAt(0x1004), "ip");
        assertThat(run.lines()).containsExactly("1000", "1003");
        assertThat(run.err())
                .contains(
                        "disagree at 0x1001 in " + folder.resolve("code"),
                        "instruction 'je 0x1003'",
                        "expected a TNT, found a TIP to 0x1003");
    }

    @Test
    void aLoopWithNoWayOutIsAGap() throws IOException {
        for (PtPackets packets :
                List.of(start().tnt("T"), start().tip(0x1004), start().disable(0), start().stopAt(0x1004))) {
            assertThat(run("f390 ebfc f4", packets, "count").succeeded().err()).contains("this loop has no way out");
        }
    }

    @Test
    void damageIsSkippedToTheNextPsb() throws IOException {
        Run run = run(
                "90 90 f4",
                new PtPackets()
                        .psb()
                        .raw("c9 c9 0282")
                        .sync(0x1001)
                        .stopAt(0x1002)
                        .raw("19 00"),
                "ip");
        assertThat(run.lines()).containsExactly("1001");
        assertThat(run.err())
                .contains(
                        "offset 0x10: damaged trace: a PSB+ is not finished",
                        "4 bytes skipped",
                        "ends inside a packet");
    }

    @Test
    void wrongInputIsRefusedWithTheReason() throws IOException {
        assertThat(run("90", new PtPackets().tnt("T"), "ip").err()).contains("has no PSB packet");
    }

    private static PtPackets start() {
        return new PtPackets().sync(0x1000);
    }

    private String flow(String code, PtPackets packets) throws IOException {
        return String.join(
                " ", run(code, packets, "ip", report -> report.isStrict = true).lines());
    }

    private Run run(String code, PtPackets packets, String format) throws IOException {
        return run(code, packets, format, _ -> {});
    }

    private Run run(String code, PtPackets packets, String format, Consumer<FlowReport> choice) throws IOException {
        Path image =
                Files.write(folder.resolve("code"), new PtPackets().raw(code).toBytes());
        Path trace = Files.write(folder.resolve("trace"), packets.toBytes());
        return Flows.print(Input.of(trace, Bare.PtPackets.of(cpu)), Flows.withCode(image + "@1000"), format, choice);
    }
}
