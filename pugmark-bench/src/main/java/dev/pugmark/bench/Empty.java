package dev.pugmark.bench;

/** The program that start-up is measured against. */
public final class Empty {
    private Empty() {}

    public static void main(String[] args) {}
}
