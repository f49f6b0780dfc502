package dev.pugmark.trace.pt;

import java.util.Locale;

/** The packets of Intel PT, with the names that {@code flow --format packets} prints. */
enum Packet {
    PAD("pad"),
    TNT_8("tnt.8"),
    TNT_64("tnt.64"),
    TIP("tip"),
    TIP_PGE("tip.pge"),
    TIP_PGD("tip.pgd"),
    FUP("fup"),
    PSB("psb"),
    PSBEND("psbend"),
    PIP("pip"),
    VMCS("vmcs"),
    MODE_EXEC("mode.exec"),
    MODE_TSX("mode.tsx"),
    OVF("ovf"),
    STOP("stop"),
    TSC("tsc"),
    TMA("tma"),
    MTC("mtc"),
    CYC("cyc"),
    CBR("cbr"),
    MNT("mnt"),
    PTW("ptw"),
    EXSTOP("exstop"),
    MWAIT("mwait"),
    PWRE("pwre"),
    PWRX("pwrx"),
    BBP("bbp"),
    BIP("bip"),
    BEP("bep"),
    CFE("cfe"),
    EVD("evd"),
    TRIG("trig"),
    /** Bytes that are no packet. The reader stays on them. */
    INVALID("invalid"),
    /** The trace ends here, or inside the packet that starts here. */
    END("end");

    private final String label;

    Packet(String label) {
        this.label = label;
    }

    public String label() {
        return label;
    }

    /** As the Intel manual writes it. */
    String title() {
        return this == TNT_8 || this == TNT_64 ? "TNT" : label.toUpperCase(Locale.ROOT);
    }
}
