package dev.pugmark.pass;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Runs jobs on several threads and gives their results in the order of submission. The caller's thread is one of them:
 * it works while it waits. Each thread has a state of its own, made on its first job.
 */
public final class OrderedPool<S, R> implements AutoCloseable {
    private final class Job {
        final Function<S, R> work;
        final CompletableFuture<R> result = new CompletableFuture<>();

        Job(Function<S, R> work) {
            this.work = work;
        }

        void run(S state) {
            try {
                result.complete(work.apply(state));
            } catch (RuntimeException | Error e) {
                result.completeExceptionally(e);
            }
        }
    }

    private final int jobs;
    private final Supplier<S> states;
    private final BlockingQueue<Job> unstarted = new LinkedBlockingQueue<>();
    private final ArrayDeque<Job> inOrder = new ArrayDeque<>();
    private final List<Thread> threads = new ArrayList<>();
    private final S ownState;

    /** The JVM reports a fault in a mapping late, so it can end a worker outside of any job, or between two steps of one. */
    private final CompletableFuture<R> death = new CompletableFuture<>();

    /** {@code states} is called on the caller's thread. */
    public OrderedPool(int jobs, Supplier<S> states) {
        this.jobs = jobs;
        this.states = states;
        ownState = states.get();
    }

    /** Whether enough is waiting to keep every thread busy. Submitting more would only use memory. */
    public boolean isFull() {
        return inOrder.size() >= (jobs == 1 ? 1 : 4 * jobs);
    }

    public boolean isEmpty() {
        return inOrder.isEmpty();
    }

    public void submit(Function<S, R> work) {
        Job job = new Job(work);
        inOrder.add(job);
        unstarted.add(job);
        // A single job is done by the caller, so a small input starts no thread.
        if (threads.size() < Math.min(jobs, inOrder.size()) - 1) {
            S state = states.get();
            threads.add(Thread.ofPlatform()
                    .daemon()
                    .name("pugmark-worker")
                    .uncaughtExceptionHandler((_, thrown) -> death.completeExceptionally(thrown))
                    .start(() -> serve(state)));
        }
    }

    /** The result of the oldest job; what it threw is thrown here. */
    public R take() {
        Job oldest = inOrder.remove();
        for (Job other; !oldest.result.isDone() && (other = unstarted.poll()) != null; ) {
            other.run(ownState);
        }
        try {
            if (!oldest.result.isDone()) {
                CompletableFuture.anyOf(death, oldest.result).join();
            }
            return (death.isDone() ? death : oldest.result).join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof RuntimeException failure ? failure : e;
        }
    }

    @Override
    public void close() {
        unstarted.clear();
        threads.forEach(Thread::interrupt);
    }

    private void serve(S state) {
        try {
            while (true) {
                unstarted.take().run(state);
            }
        } catch (InterruptedException e) {
            // The pool was closed.
        }
    }
}
