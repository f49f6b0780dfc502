package dev.pugmark.analysis.waits;

import dev.pugmark.analysis.profile.FunctionLabel;
import java.util.List;

/** What a wait is for. A futex can be for anything, so the names of the frames say more than the system call. */
enum WaitKind {
    /** The places where runtimes and their pools are known to wait for work. */
    IDLE("""
            java.util.concurrent.ThreadPoolExecutor.getTask java.util.concurrent.ForkJoinPool.awaitWork \
            java.lang.ref.Reference.waitForReferencePendingList java.lang.ref.ReferenceQueue.remove \
            CallJavaMainInNewThread ContinueInNewThread gomp_barrier_wait_end"""),
    JOIN(
            "pthread_join __pthread_clockjoin __pthread_timedjoin java.lang.Thread.join std::thread::join Threads::destroy_vm"),
    LOCK("""
            pthread_mutex_lock pthread_mutex_timedlock pthread_rwlock_ ___pthread_mutex_lock __lll_lock_wait __GI___lll_lock_wait \
            ObjectMonitor::enter ObjectMonitor::EnterI ObjectSynchronizer::enter SharedRuntime::complete_monitor_locking \
            InterpreterRuntime::monitorenter java.util.concurrent.locks.Reentrant java.util.concurrent.locks.StampedLock \
            java.util.concurrent.Semaphore \
            std::sys::sync::mutex std::sys::sync::rwlock take_gil"""),
    TIMER("java.lang.Thread.sleep JVM_Sleep"),
    CONDITION("""
            pthread_cond_ ___pthread_cond_ __pthread_cond_wait java.lang.Object.wait java.util.concurrent.locks.LockSupport.park"""),
    /** Any other: its system call tells. */
    OTHER("");

    @SuppressWarnings("ImmutableEnumChecker") // List.of made it.
    private final List<String> prefixes;

    WaitKind(String prefixes) {
        this.prefixes = prefixes.isEmpty() ? List.of() : List.of(prefixes.split(" ", -1));
    }

    /** The outermost function that is known decides: a Java lock ends in the C library's condition. */
    static WaitKind of(List<FunctionLabel> outermostFirst) {
        for (FunctionLabel frame : outermostFirst) {
            for (WaitKind kind : values()) {
                if (kind.prefixes.stream().anyMatch(frame.name()::startsWith)) {
                    return kind;
                }
            }
        }
        return OTHER;
    }
}
