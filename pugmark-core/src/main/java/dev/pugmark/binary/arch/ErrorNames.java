package dev.pugmark.binary.arch;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Linux's names for the errors of system calls, which are the same on all {@link Architectures}. */
public final class ErrorNames {
    /** From 1 on. */
    private static final List<String> FOR_PROGRAMS = List.of("""
            EPERM ENOENT ESRCH EINTR EIO ENXIO E2BIG ENOEXEC EBADF ECHILD EAGAIN ENOMEM EACCES EFAULT ENOTBLK EBUSY
            EEXIST EXDEV ENODEV ENOTDIR EISDIR EINVAL ENFILE EMFILE ENOTTY ETXTBSY EFBIG ENOSPC ESPIPE EROFS EMLINK
            EPIPE EDOM ERANGE EDEADLK ENAMETOOLONG ENOLCK ENOSYS ENOTEMPTY ELOOP 41 ENOMSG EIDRM ECHRNG EL2NSYNC
            EL3HLT EL3RST ELNRNG EUNATCH ENOCSI EL2HLT EBADE EBADR EXFULL ENOANO EBADRQC EBADSLT 58 EBFONT ENOSTR
            ENODATA ETIME ENOSR ENONET ENOPKG EREMOTE ENOLINK EADV ESRMNT ECOMM EPROTO EMULTIHOP EDOTDOT EBADMSG
            EOVERFLOW ENOTUNIQ EBADFD EREMCHG ELIBACC ELIBBAD ELIBSCN ELIBMAX ELIBEXEC EILSEQ ERESTART ESTRPIPE
            EUSERS ENOTSOCK EDESTADDRREQ EMSGSIZE EPROTOTYPE ENOPROTOOPT EPROTONOSUPPORT ESOCKTNOSUPPORT EOPNOTSUPP
            EPFNOSUPPORT EAFNOSUPPORT EADDRINUSE EADDRNOTAVAIL ENETDOWN ENETUNREACH ENETRESET ECONNABORTED
            ECONNRESET ENOBUFS EISCONN ENOTCONN ESHUTDOWN ETOOMANYREFS ETIMEDOUT ECONNREFUSED EHOSTDOWN EHOSTUNREACH
            EALREADY EINPROGRESS ESTALE EUCLEAN ENOTNAM ENAVAIL EISNAM EREMOTEIO EDQUOT ENOMEDIUM EMEDIUMTYPE
            ECANCELED ENOKEY EKEYEXPIRED EKEYREVOKED EKEYREJECTED EOWNERDEAD ENOTRECOVERABLE ERFKILL EHWPOISON""".split("\\s+", -1));

    /** A program never sees these, but a tracepoint does. */
    private static final Map<Long, String> IN_KERNEL = Map.of(
            512L, "ERESTARTSYS",
            513L, "ERESTARTNOINTR",
            514L, "ERESTARTNOHAND",
            515L, "ENOIOCTLCMD",
            516L, "ERESTART_RESTARTBLOCK",
            524L, "ENOTSUPP");

    private static final int HIGHEST = 4095;

    private ErrorNames() {}

    /** Null if what a system call returned is no error. One without a name is given by its number. */
    public static @Nullable String ofResult(long result) {
        if (result >= 0 || result < -HIGHEST) {
            return null;
        }
        return -result <= FOR_PROGRAMS.size()
                ? FOR_PROGRAMS.get((int) -result - 1)
                : IN_KERNEL.getOrDefault(-result, Long.toString(-result));
    }
}
