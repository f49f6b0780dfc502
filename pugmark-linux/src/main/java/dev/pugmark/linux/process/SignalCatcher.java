package dev.pugmark.linux.process;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.sys.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Catches signals until it is closed. {@code sun.misc.Signal} is the JDK's only way; it is reached by reflection
 * because the compiler's warning about it cannot be turned off.
 */
public final class SignalCatcher implements AutoCloseable {
    private static final long DELIVERY_MILLIS = 500;

    private final Map<Object, Object> formerHandlers = new HashMap<>();
    private final MemorySegment formerQuit = Arena.ofAuto().allocate(Spawner.OPAQUE_SIZE, 8);
    private final CountDownLatch caught = new CountDownLatch(1);
    private final Class<?> signalType;
    private final Class<?> handlerType;

    /** Calls {@code listener}, on a thread of its own, for each of the signals that the JVM lets us have. */
    public SignalCatcher(List<Signal> signals, Consumer<Signal> listener) {
        try {
            signalType = Class.forName("sun.misc.Signal");
            handlerType = Class.forName("sun.misc.SignalHandler");
            for (Signal signal : signals) {
                Object name = signalType.getConstructor(String.class).newInstance(signal.name());
                Object former = install(name, handler(signal, listener));
                if (former != null) {
                    formerHandlers.put(name, former);
                }
            }
        } catch (ReflectiveOperationException e) {
            throw new PugmarkException("cannot catch signals: this Java lacks the module jdk.unsupported", e);
        }
        if (!formerHandlers.isEmpty()) {
            // Ctrl-\ is meant for the command, but would make the JVM print its threads. Any harmless C function will
            // do as the handler; unlike ignoring the signal, that is not inherited.
            Libc.invoke("sigaction", Signal.QUIT.number(), 0, formerQuit.address());
            Libc.invoke("signal", Signal.QUIT.number(), Libc.function("getpid").address());
        }
    }

    /**
     * Ctrl-C reaches the command at once, and us through a thread of the JVM. If the command's status tells of it, this
     * waits for our copy, which would otherwise end the JVM once the catcher is closed.
     */
    public void awaitSharedInterrupt(int commandStatus) {
        try {
            if (commandStatus == 128 + Signal.INT.number() && !formerHandlers.isEmpty()) {
                boolean _ = caught.await(DELIVERY_MILLIS, TimeUnit.MILLISECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void close() {
        if (!formerHandlers.isEmpty()) {
            Libc.invoke("sigaction", Signal.QUIT.number(), formerQuit.address(), 0);
        }
        try {
            for (Map.Entry<Object, Object> former : formerHandlers.entrySet()) {
                install(former.getKey(), former.getValue());
            }
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    private Object handler(Signal signal, Consumer<Signal> listener) {
        InvocationHandler forward = new InvocationHandler() {
            @Override
            public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments)
                    throws ReflectiveOperationException {
                if (method.getDeclaringClass() == Object.class) {
                    return method.invoke(this, arguments);
                }
                listener.accept(signal);
                caught.countDown();
                return null;
            }
        };
        return Proxy.newProxyInstance(SignalCatcher.class.getClassLoader(), new Class<?>[] {handlerType}, forward);
    }

    private @Nullable Object install(Object name, Object handler) throws ReflectiveOperationException {
        try {
            return signalType.getMethod("handle", signalType, handlerType).invoke(null, name, handler);
        } catch (InvocationTargetException usedByTheJvm) {
            return null;
        }
    }
}
