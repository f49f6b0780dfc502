# shellcheck shell=sh
# What the checks in the guest share. The jars are in /ro, and each JVM takes some seconds.

jvm() {
    /usr/lib/jvm/java-25-openjdk-arm64/bin/java --enable-native-access=ALL-UNNAMED -XX:+UseSerialGC -XX:-UsePerfData \
        -XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -cp '/ro:/ro/*' "$@"
}

pugmark() {
    echo "-- pugmark $*" >&2
    jvm dev.pugmark.cli.Main "$@"
}

# expect PATTERN: passes if a line of standard input matches, and shows that line.
expect() {
    cat >/tmp/actual
    grep -E -m 1 -- "$1" /tmp/actual || {
        echo "FAILED: no line matches $1 in:"
        head -n 30 /tmp/actual
        exit 1
    }
}
