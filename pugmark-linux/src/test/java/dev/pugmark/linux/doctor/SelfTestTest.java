package dev.pugmark.linux.doctor;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.linux.FakeSysfs;
import dev.pugmark.linux.Live;
import dev.pugmark.linux.SimulatedKernel;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.host.Permissions;
import dev.pugmark.linux.ring.ControlPage;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.sys.Platform;
import dev.pugmark.linux.write.Encoder;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each check passes on a sound machine, real or simulated, and fails with a fault planted in the path that it checks. */
class SelfTestTest {
    private static final int TRACE_TYPE = 77;

    @TempDir
    Path folder;

    private final Kernel real = Kernel.real();
    private final SimulatedKernel simulated = new SimulatedKernel();
    /** After the program is written: a file that is newer than its mapping is rightly refused. */
    private final long mapped = System.nanoTime() + TimeUnit.HOURS.toNanos(1);

    private FakeSysfs machine;

    @BeforeEach
    void start() {
        Live.requirePerfEvents();
        Prerequisites.require(
                KnownProgram.of(Platform.current().machine(), 1) != null,
                "the program is not written for this processor");
        machine = new FakeSysfs(folder.resolve("sys"));
    }

    private void assertVerdict(SelfTest.Check check, Kernel kernel, boolean isSound) {
        Outcome outcome = new SelfTest(kernel, machine.sysfs(), folder).run(check);
        assertThat(outcome.verdict())
                .as(outcome.detail())
                .isEqualTo(isSound ? Outcome.Verdict.PASS : Outcome.Verdict.FAIL);
        // The comparison must have decided, and no accident on the way to it.
        assertThat(outcome.detail()).matches("(\\d+ (of|faults|instructions)|cycles:u read with ).*");
    }

    /** The real kernel, which is given other attrs than were asked for. */
    private Kernel opening(UnaryOperator<EventAttr> change) {
        return (Kernel) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Kernel.class}, (_, method, args) -> {
                    if (method.getName().equals("open")) {
                        args[0] = change.apply(
                                        EventAttr.read(Bytes.copyOf((byte[]) args[0], ByteOrder.nativeOrder(), "attr")))
                                .toBytes(ByteOrder.nativeOrder());
                    }
                    return method.invoke(real, args);
                });
    }

    /** A simulated kernel on whose first CPU the program is mapped at {@link #mapped}, and traced from just after. */
    private Kernel tracing(Encoder trace) {
        simulated.onOpen = event -> {
            event.memory().set(JAVA_LONG, ControlPage.CAPABILITIES, ControlPage.HAS_TIME_ZERO);
            event.memory().set(JAVA_INT, ControlPage.TIME_MULT, 1);
        };
        simulated.onDisable = event -> {
            simulated.onDisable = _ -> {};
            String scratch = KernelFiles.names(folder).getFirst();
            Encoder mapping = new Encoder()
                    .beginRecord(RecordType.MMAP, Misc.USER)
                    .u32(7)
                    .u32(7)
                    .u64(0x400000)
                    .u64(0x1000)
                    .u64(0);
            mapping.terminated(folder.resolve(scratch + "/known").toString());
            event.write(mapping.zeros(-mapping.size() & 7)
                    .u32(7)
                    .u32(7)
                    .u64(mapped)
                    .u64(0)
                    .u64(event.id)
                    .endRecord(0));
            event.write(new Encoder()
                    .beginRecord(RecordType.ITRACE_START, 0)
                    .u32(7)
                    .u32(7)
                    .u32(7)
                    .u32(7)
                    .u64(mapped + 10)
                    .u64(0)
                    .u64(event.id)
                    .endRecord(0));
            event.isOn = true;
            event.trace(trace.toArray());
        };
        return simulated;
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSoftwareCounterThatCountsSomethingElse(boolean isSound) {
        assertVerdict(
                SelfTest.Check.SOFTWARE_COUNTER,
                isSound ? real : opening(attr -> attr.with(AttrField.CONFIG, 3)),
                isSound);
    }

    @ParameterizedTest
    @CsvSource({"1.0, true", "0.97, false", "2, false"})
    void aCounterThatMiscounts(double factor, boolean isSound) {
        simulated.onOpen = event -> {
            event.value = (long) (factor * 111 * ProgramChecks.COUNTED_ROUNDS);
            event.enabled = 1;
            event.running = 1;
        };
        assertVerdict(SelfTest.Check.COUNTED_LOOP, simulated, isSound);
    }

    /** The counter advances with each direct read, and the instruction gives it times a factor. */
    @ParameterizedTest
    @CsvSource({"1.0, true", "0, false", "0.9, false", "1.1, false"})
    void anInstructionThatReadsOtherwiseThanTheKernel(double factor, boolean isSound) {
        simulated.onOpen = event -> {
            event.memory()
                    .set(JAVA_LONG, ControlPage.CAPABILITIES, ControlPage.CAN_READ_COUNTER | ControlPage.HAS_TIME);
            event.memory().set(JAVA_SHORT, ControlPage.COUNTER_WIDTH, (short) 48);
            simulated.hardware = _ -> (long) (factor * (event.value += 100));
        };
        simulated.onEnable = event -> event.memory().set(JAVA_INT, ControlPage.INDEX, 1);
        simulated.onDisable = event -> event.memory().set(JAVA_INT, ControlPage.INDEX, 0);
        assertVerdict(SelfTest.Check.USER_MODE_READS, simulated, isSound);
    }

    @ParameterizedTest
    @EnumSource(names = {"STACKS_AUTO", "STACKS_DWARF"})
    void aStackCopyThatIsCutShort(SelfTest.Check check) {
        assertVerdict(check, real, true);
        assertVerdict(check, opening(attr -> attr.with(AttrField.SAMPLE_STACK_USER, 16)), false);
    }

    @Test
    void aPhysicalAddressThatIsSomethingElse() {
        Prerequisites.require(Permissions.current().isAdministrator(), "the page map needs CAP_SYS_ADMIN");
        assertVerdict(SelfTest.Check.PHYSICAL_ADDRESSES, real, true);
        long swap = SampleType.PHYS_ADDR | SampleType.DATA_PAGE_SIZE;
        assertVerdict(
                SelfTest.Check.PHYSICAL_ADDRESSES,
                opening(attr -> attr.with(AttrField.SAMPLE_TYPE, attr.sampleType() ^ swap)),
                false);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void branchesWhoseEndsAreSwapped(boolean isSound) {
        long call = KnownProgram.ADDRESS + KnownProgram.ROOM + 4;
        simulated.onDisable = event -> {
            Encoder sample = event.sample(call, 1, 1, 1).u64(16);
            for (int i = 0; i < 16; i++) {
                sample.u64(isSound ? call : KnownProgram.ADDRESS)
                        .u64(isSound ? KnownProgram.ADDRESS : call)
                        .u64(0);
            }
            event.write(sample.endRecord(0));
        };
        assertVerdict(SelfTest.Check.BRANCH_RECORDS, simulated, isSound);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anIntelPtTraceThatLacksABranch(boolean isSound) {
        Prerequisites.require(Platform.current().machine().equals("x86_64"), "the trace is of x86-64 code");
        machine.pmu(
                "intel_pt", "type=" + TRACE_TYPE + " format/pt=config:0 format/tsc=config:10 format/branch=config:13");
        // PSB, the time, 64-bit mode, PSBEND and the start; then a TNT for each loop's turn and each return; then the
        // end.
        Encoder trace =
                new Encoder().bytes(HexFormat.of().parseHex("0282".repeat(8))).u64((mapped + 20) << 8 | 0x19);
        trace.bytes(HexFormat.of().parseHex("99010223d1"));
        trace.u64(KnownProgram.ADDRESS + 2L * KnownProgram.ROOM);
        for (int left = ProgramChecks.TRACED_ROUNDS; left > 0; left--) {
            int spins = KnownProgram.SPINS - (isSound || left != 7 ? 1 : 2);
            trace.bytes(HexFormat.of().parseHex("06".repeat(spins) + "040606" + (left > 1 ? "06" : "0401")));
        }
        assertVerdict(SelfTest.Check.INTEL_PT, tracing(trace), isSound);
    }

    @Test
    void aCoreSightSinkThatGivesOnlyZeros() {
        machine.coreSight(1, 1, "trcidr/trcidr0=0x28000ea1 trcidr/trcidr1=0x4100f403 trcidr/trcidr2=0x488")
                .pmu("cs_etm", "type=" + TRACE_TYPE);
        assertVerdict(SelfTest.Check.CORESIGHT, tracing(new Encoder().zeros(4096)), false);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void speRecordsOfOtherAddresses(boolean isSound) {
        machine.spe();
        Encoder trace = new Encoder();
        for (int i = 0; i < 100; i++) {
            // The address, a load that retired, and the time that ends the record.
            trace.u8(0xb0)
                    .u64(KnownProgram.ADDRESS + (isSound ? 8 : 0x1008))
                    .u16(0x0049)
                    .u16(0x0642)
                    .u8(0x71)
                    .u64(mapped + 1000 + i);
        }
        assertVerdict(SelfTest.Check.ARM_SPE, tracing(trace), isSound);
    }

    @Test
    void whatIsForbiddenIsAbsentAndNeitherPassesNorFails() {
        simulated.refusal = _ -> Errno.EACCES;
        SelfTest test = new SelfTest(simulated, machine.spe().sysfs(), folder);
        assertThat(SelfTest.Check.values())
                .allSatisfy(check -> assertThat(test.run(check).verdict()).isEqualTo(Outcome.Verdict.ABSENT));
    }

    /** QEMU logs each instruction that it executes, which is a witness to the count and to the branches. */
    @ParameterizedTest
    @ValueSource(strings = {"x86_64", "aarch64"})
    void theProgramDoesWhatItIsSaidTo(String processor) throws IOException {
        KnownProgram program = KnownProgram.of(processor, 3);
        Path file = Files.write(folder.resolve("known"), program.elf());
        assertThat(file.toFile().setExecutable(true)).isTrue();
        String qemu = Prerequisites.tool("qemu-" + processor);
        String oneAtATime =
                Run.in(folder, qemu, "-h").out().contains("-one-insn-per-tb") ? "-one-insn-per-tb" : "-singlestep";
        String log = Run.in(folder, qemu, oneAtATime, "-d", "exec,nochain", file)
                .succeeded()
                .err();
        List<Long> addresses = Pattern.compile("\\[\\p{XDigit}+/(\\p{XDigit}+)/")
                .matcher(log)
                .results()
                .map(match -> Long.parseLong(match.group(1), 16))
                .toList();
        assertThat(addresses).hasSize((int) program.instructions());
        Set<KnownProgram.Branch> taken = new HashSet<>();
        for (int i = 1; i < addresses.size(); i++) {
            long step = addresses.get(i) - addresses.get(i - 1);
            if (step < 0 || step > 5) {
                taken.add(new KnownProgram.Branch(addresses.get(i - 1), addresses.get(i)));
            }
        }
        assertThat(taken).hasSize(6).allMatch(program::takes);
    }
}
