package dev.pugmark.linux.timer;

import dev.pugmark.binary.arch.SystemCallNames;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Platform;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Undoes what a stop does to a system call. To the kernel a stop is a signal: some calls then fail with EINTR, and a long
 * transfer returns what it has done so far. For one {@link Tracer}.
 */
final class CutCalls {
    /** Those that fail with EINTR without having done anything, and that the kernel does not restart by itself. */
    private static final Set<String> RESTARTABLE = Set.of("""
            epoll_wait epoll_pwait epoll_pwait2 rt_sigtimedwait semop semtimedop io_getevents io_uring_enter accept \
            accept4 connect read readv write writev recvfrom recvmsg recvmmsg sendto sendmsg sendmmsg sendfile splice \
            preadv2 pwritev2 ioctl fallocate\
            """.split(" ", -1));

    private static final Set<String> WITHOUT_DESCRIPTOR =
            Set.of("rt_sigtimedwait", "semop", "semtimedop", "io_getevents", "io_uring_enter");

    /** Devices that lose nothing by being read again, and how long to leave a reader alone for each byte. */
    private static final Map<String, Long> ENDLESS_DEVICES =
            Map.of("/dev/zero", 5L, "/dev/full", 5L, "/dev/urandom", 100L, "/dev/random", 100L);

    private static final int O_NONBLOCK = 0x800;
    private static final int MSG_PEEK = 2;
    private static final int MSG_DONTWAIT = 0x40;
    private static final int MSG_WAITALL = 0x100;
    private static final int MSG_NOSIGNAL = 0x4000;
    private static final int MOST_VECTORS = 1024;

    /** No call transfers more. Whoever asks for more, as cp does, expects less. */
    private static final long MOST_BYTES = 0x7fff_f000;

    private static final int FIRST_RESTART_CODE = 512;
    private static final int LAST_RESTART_CODE = 516;

    /** After a transfer that we had to finish, its thread is left alone this many times as long. */
    private static final int PAUSE_FACTOR = 50;

    private static final long LONGEST_PAUSE = 2_000_000_000;

    /** A part of a transfer's memory. */
    private record Piece(long address, long length) {}

    /** The arguments with which a transfer goes on. */
    private interface Continuation {
        long[] arguments(Piece rest);
    }

    private final Tracer tracer;
    private final StoppedCpu cpu;
    private final BooleanSupplier mustGiveUp;
    private final SystemCallNames names = SystemCallNames.of(Platform.current().architecture());
    private long[] registers = {};
    private long done;

    /** Once {@code mustGiveUp} holds, a transfer is left short. */
    CutCalls(Tracer tracer, StoppedCpu cpu, BooleanSupplier mustGiveUp) {
        this.tracer = tracer;
        this.cpu = cpu;
        this.mustGiveUp = mustGiveUp;
    }

    /** Whether a result says that the thread was waiting in its call, and not working. */
    static boolean isInterruption(long result) {
        return result == -Errno.EINTR || (result <= -FIRST_RESTART_CODE && result >= -LAST_RESTART_CODE);
    }

    /** For a held thread that is returning from a call. Gives the nanoseconds for which it should not be stopped again. */
    long mend(long number, long[] stopped) {
        registers = stopped;
        done = stopped[cpu.result];
        String call = Objects.requireNonNullElse(names.nameOf(number), "");
        if (done == -Errno.EINTR && RESTARTABLE.contains(call) && hasItsDescriptor(call)) {
            cpu.restartUnlessHandled(tracer, stopped, number);
            // On tmpfs it has given back what it had got, so a long one would never finish.
            return call.equals("fallocate") ? LONGEST_PAUSE : 0;
        }
        return done <= 0
                ? 0
                : switch (call) {
                    case "read", "pread64", "readv", "preadv", "preadv2", "getrandom" -> readAgain(call, number);
                    case "pwritev2", "copy_file_range" -> goOn(call);
                    case "write", "writev", "sendto", "sendmsg", "recvfrom", "recvmsg", "sendfile" -> goOn(call);
                    default -> 0;
                };
    }

    /** On arm64, a handler that has just returned from an alternate stack leaves some other value in its place. */
    private boolean hasItsDescriptor(String call) {
        return WITHOUT_DESCRIPTOR.contains(call)
                || !link(cpu.arguments(tracer, registers)[0]).isEmpty();
    }

    private long readAgain(String call, long number) {
        long[] arguments = cpu.arguments(tracer, registers);
        boolean isRandom = call.equals("getrandom");
        long length = isRandom ? arguments[1] : lengthOf(piecesOf(call, arguments));
        Long pause = done >= length ? null : ENDLESS_DEVICES.get(isRandom ? "/dev/random" : link(arguments[0]));
        if (pause == null || arguments[0] == Tracer.UNKNOWN) {
            return 0;
        }
        tracer.setRegisters(cpu.calling(registers, number, arguments));
        return pause * Math.min(length, Integer.MAX_VALUE);
    }

    private long goOn(String call) {
        long[] given = cpu.arguments(tracer, registers);
        boolean copies = call.equals("sendfile") || call.equals("copy_file_range");
        long fd = given[call.equals("copy_file_range") ? 2 : 0];
        long flags = switch (call) {
            case "sendto", "recvfrom" -> given[3];
            case "sendmsg", "recvmsg" -> given[2];
            default -> 0;
        };
        boolean receives = call.startsWith("recv");
        if ((flags & (MSG_DONTWAIT | MSG_PEEK)) != 0 || (receives && (flags & MSG_WAITALL) == 0)) {
            return 0;
        }
        // The rest would be transferred without the call's flags, or lose the descriptors that come with it.
        if ((call.equals("pwritev2") && (int) given[5] != 0)
                || (call.equals("recvmsg") && tracer.word(given[1] + 32) != 0)) {
            return 0;
        }
        List<Piece> pieces = piecesOf(call, given);
        long length = lengthOf(pieces);
        if (done >= length || length > MOST_BYTES || !wouldGoOn(fd, receives, copies)) {
            return 0;
        }
        long began = System.nanoTime();
        if (call.equals("sendfile")) {
            finish(call, pieces, rest -> new long[] {fd, given[1], given[2], rest.length});
        } else if (copies) {
            finish(call, pieces, rest -> new long[] {given[0], given[1], fd, given[3], rest.length, given[5]});
        } else {
            // A send that has done something raises no SIGPIPE.
            long restFlags = receives ? flags : flags | MSG_NOSIGNAL;
            finish(receives ? "recvfrom" : call.startsWith("send") ? "sendto" : "write", pieces, rest ->
                    new long[] {fd, rest.address, rest.length, restFlags, 0, 0});
        }
        return Math.min(LONGEST_PAUSE, PAUSE_FACTOR * (System.nanoTime() - began));
    }

    /** Has the thread transfer the rest, and then return the sum from its own call. */
    private void finish(String call, List<Piece> pieces, Continuation continuation) {
        long number = names.numberOf(call);
        long before = 0;
        boolean goesOn = true;
        for (Piece piece : pieces) {
            while (goesOn && done < before + piece.length) {
                long skipped = done - before;
                goesOn = transfer(
                        number, continuation.arguments(new Piece(piece.address + skipped, piece.length - skipped)));
            }
            before += piece.length;
        }
        long[] own = registers.clone();
        own[cpu.result] = done;
        tracer.setRegisters(own);
    }

    /** Makes one call. Says whether the transfer would have gone on without us. */
    private boolean transfer(long number, long[] arguments) {
        tracer.setRegisters(cpu.calling(registers, number, arguments));
        for (boolean isInside = false; ; ) {
            if (!isInside && (mustGiveUp.getAsBoolean() || hasRealSignal())) {
                return false;
            }
            tracer.runToCall();
            Tracer.Stop stop = awaitStop();
            if (stop == Tracer.Stop.ENDED || stop == Tracer.Stop.JOB_CONTROL) {
                return false;
            } else if (stop == Tracer.Stop.CALL && isInside) {
                long[] after = tracer.registers();
                long result = after.length == 0 ? 0 : after[cpu.result];
                done += Math.max(0, result);
                return result > 0 || isInterruption(result);
            }
            isInside = stop == Tracer.Stop.CALL;
        }
    }

    private boolean hasRealSignal() {
        return tracer.signal() != 0 && !ThreadStatus.of(tracer.tid()).ignores(tracer.signal());
    }

    /** It polls, since only this thread could end the wait when the recording ends. */
    private Tracer.Stop awaitStop() {
        for (long pause = 20_000; ; pause = Math.min(2_000_000, pause + pause / 4)) {
            Tracer.Stop stop = tracer.await(false);
            if (stop != Tracer.Stop.NONE) {
                return stop;
            } else if (mustGiveUp.getAsBoolean()) {
                tracer.interrupt();
            }
            LockSupport.parkNanos(pause);
        }
    }

    private List<Piece> piecesOf(String call, long[] arguments) {
        return switch (call) {
            case "readv", "preadv", "preadv2", "writev", "pwritev2" -> vectors(arguments[1], arguments[2]);
            case "sendmsg", "recvmsg" -> vectors(tracer.word(arguments[1] + 16), tracer.word(arguments[1] + 24));
            case "sendfile" -> List.of(new Piece(0, arguments[3]));
            case "copy_file_range" -> List.of(new Piece(0, arguments[4]));
            default -> List.of(new Piece(arguments[1], arguments[2]));
        };
    }

    private List<Piece> vectors(long address, long count) {
        List<Piece> pieces = new ArrayList<>();
        for (long i = 0; i < Math.min((int) count, MOST_VECTORS); i++) {
            pieces.add(new Piece(tracer.word(address + 16 * i), tracer.word(address + 16 * i + 8)));
        }
        return pieces;
    }

    private static long lengthOf(List<Piece> pieces) {
        return pieces.stream().mapToLong(Piece::length).sum();
    }

    /** A write to a file is short only when that is full, and a datagram because it was. */
    private boolean wouldGoOn(long fd, boolean receives, boolean copies) {
        String target = link(fd);
        String flags = KernelFiles.field(KernelFiles.text("/proc/" + tracer.tid() + "/fdinfo/" + (int) fd), "flags");
        if (flags.isEmpty() || (Long.parseLong(flags, 8) & O_NONBLOCK) != 0) {
            return false;
        }
        // A copy into a pipe ends when that is full.
        return receives
                ? SocketKinds.isStream(tracer.tid(), target)
                : copies ? !target.startsWith("pipe:") : !Files.isRegularFile(descriptor(fd));
    }

    private String link(long fd) {
        try {
            return Files.readSymbolicLink(descriptor(fd)).toString();
        } catch (IOException closed) {
            return "";
        }
    }

    private Path descriptor(long fd) {
        return Path.of("/proc/" + tracer.tid() + "/fd/" + (int) fd);
    }
}
