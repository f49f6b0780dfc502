package dev.pugmark.trace.pt;

import dev.pugmark.trace.flow.TraceEvent;
import dev.pugmark.trace.flow.TraceEvent.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Puts the packets that say nothing of the flow into words, and holds them until their address is known. */
final class SideEvents {
    private static final List<String> CONTROL_FLOW_NAMES = List.of(
            "unknown",
            "interrupt",
            "iret",
            "smi",
            "rsm",
            "sipi",
            "init",
            "vmentry",
            "vmexit",
            "vmexit interrupt",
            "shutdown",
            "unknown",
            "uintr",
            "uiret",
            "software interrupt",
            "syscall");
    private static final List<String> DATA_NAMES = List.of("page fault address", "exit qualification", "exit reason");

    private final Output out;
    private final List<TraceEvent> held = new ArrayList<>();
    private String data = "";

    SideEvents(Output out) {
        this.out = out;
    }

    void hold(Packet packet, PacketReader packets) {
        long value = packets.payload;
        String hex = "0x" + Long.toHexString(value);
        switch (packet) {
            case PTW -> hold(Kind.WRITE, value, "payload: " + hex);
            case MWAIT ->
                hold(
                        Kind.WAIT,
                        value,
                        "hints: 0x" + Long.toHexString(value & 0xff) + " extensions: 0x" + (value >> 32 & 3));
            case PWRE ->
                hold(
                        Kind.POWER_ENTRY,
                        value,
                        "hw: " + ((value & 0x88) != 0 ? 1 : 0) + " cstate: " + (value >> 12 & 0xf) + " sub-cstate: "
                                + (value >> 8 & 0xf));
            case PWRX ->
                hold(
                        Kind.POWER_EXIT,
                        value,
                        "deepest cstate: " + (value & 0xf) + " last cstate: " + (value >> 4 & 0xf) + " wake reason: 0x"
                                + Long.toHexString(value >> 8 & 0xf));
            case EXSTOP -> hold(Kind.EXECUTION_STOP, 0, "execution stopped");
            case CBR -> hold(Kind.FREQUENCY, value & 0xff, "cbr: " + (value & 0xff));
            case TRIG ->
                hold(
                        Kind.TRIGGER,
                        value,
                        "triggers: " + hex + (packets.extra < 0 ? "" : " instructions: " + packets.extra));
            case EVD -> data = (data.length() > 200 ? "" : data) + " " + nameOf(DATA_NAMES, packets.extra) + ": " + hex;
            case CFE -> {
                hold(Kind.CONTROL_FLOW, value, nameOf(CONTROL_FLOW_NAMES, packets.extra) + " vector: " + value + data);
                data = "";
            }
            case MODE_TSX -> {
                Kind kind = (value & 2) != 0
                        ? Kind.TRANSACTION_ABORT
                        : (value & 1) != 0 ? Kind.TRANSACTION_BEGIN : Kind.TRANSACTION_COMMIT;
                hold(kind, value, kind.name().toLowerCase(Locale.ROOT).replace('_', ' '));
            }
            default -> {}
        }
    }

    void release(long address) {
        for (int i = 0; i < held.size(); i++) {
            TraceEvent event = held.get(i);
            out.event(event.kind(), address, event.payload(), event.description());
        }
        held.clear();
    }

    private void hold(Kind kind, long payload, String description) {
        if (held.size() > 8) {
            release(0);
        }
        held.add(new TraceEvent(kind, 0, payload, description));
    }

    private static String nameOf(List<String> names, int type) {
        return type < names.size() ? names.get(type) : "type " + type;
    }
}
