package dev.pugmark.base.text;

/** The version of Pugmark. A test holds it equal to the build's. */
public final class Version {
    public static final String NUMBER = "0.2.0";

    private Version() {}
}
