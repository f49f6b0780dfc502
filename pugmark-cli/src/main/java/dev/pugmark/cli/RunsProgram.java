package dev.pugmark.cli;

/** A command whose first plain argument starts another program's command line: flags after it are that program's. */
public interface RunsProgram extends Action {}
