package dev.pugmark.cli.live;

import java.util.Map;
import java.util.Stack;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;

/** For a flag whose value is optional, as in {@code -z} and {@code -z3}: the next word is never taken as its value. */
final class AttachedValue implements CommandLine.IParameterPreprocessor {
    @Override
    @SuppressWarnings("JdkObsolete")
    public boolean preprocess(Stack<String> arguments, CommandSpec command, ArgSpec flag, Map<String, Object> info) {
        if (" ".equals(info.get("separator"))
                && (arguments.isEmpty() || !arguments.peek().matches("\\d+[BKMGsmhd]?"))) {
            arguments.push(((CommandLine.Model.OptionSpec) flag).fallbackValue());
        }
        return false;
    }
}
