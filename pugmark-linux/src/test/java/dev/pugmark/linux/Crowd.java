package dev.pugmark.linux;

import dev.pugmark.linux.open.Scope;
import dev.pugmark.linux.sys.Kernel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Threads of this process that only wait, for events of a simulated kernel to be opened on. */
public final class Crowd implements AutoCloseable {
    private final CompletableFuture<Boolean> over = new CompletableFuture<>();
    private final List<Integer> ids = new ArrayList<>();

    public Crowd(int size) {
        Kernel kernel = Kernel.real();
        List<CompletableFuture<Integer>> born = new ArrayList<>();
        for (int i = 0; i < size; i++) {
            CompletableFuture<Integer> id = new CompletableFuture<>();
            born.add(id);
            Thread.ofPlatform().daemon().stackSize(1 << 17).name("a,b").start(() -> {
                id.complete(kernel.threadId());
                over.join();
            });
        }
        born.forEach(id -> ids.add(id.join()));
    }

    public List<Integer> ids() {
        return ids;
    }

    public Scope scope() {
        return new Scope(List.of(), ids, List.of(), true);
    }

    @Override
    public void close() {
        over.complete(true);
    }
}
