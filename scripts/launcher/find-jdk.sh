# shellcheck shell=bash
# Sourced. find_jdk sets $jdk to the home of a JDK 25 or later, or explains how to get one and fails.
# With needs_compiler=no it is content with a runtime.
# It starts no process on the common path, because the launcher calls it on every run.

is_recent_jdk() {
    local line
    [[ -x $1/bin/java && -x $1/bin/$needed && -r $1/release ]] || return 1
    while IFS= read -r line; do
        if [[ $line =~ ^JAVA_VERSION=\"([0-9]+) ]]; then
            ((BASH_REMATCH[1] >= 25))
            return
        fi
    done <"$1/release"
    return 1
}

find_jdk() {
    local on_path needed=javac
    [[ ${needs_compiler:-} == no ]] && needed=java
    if [[ -n ${PUGMARK_JAVA_HOME:-} ]]; then
        jdk=$PUGMARK_JAVA_HOME
        is_recent_jdk "$jdk" && return
        echo "pugmark: PUGMARK_JAVA_HOME=$jdk is not a JDK 25 or later; correct or unset it" >&2
        return 1
    fi
    for jdk in "${JAVA_HOME:-}" /usr/lib/jvm/* /usr/lib64/jvm/* /usr/java/* /opt/java/* /opt/*jdk* \
        "${HOME:-}"/.sdkman/candidates/java/* "${HOME:-}"/.jdks/* \
        {,"${HOME:-}"}/Library/Java/JavaVirtualMachines/*/Contents/Home \
        {/opt/homebrew,/usr/local}/opt/openjdk*/libexec/openjdk.jdk/Contents/Home; do
        [[ -n $jdk ]] && is_recent_jdk "$jdk" && return
    done
    if on_path=$(command -v "$needed"); then
        jdk=$(readlink -f "$on_path" 2>/dev/null) || jdk=$on_path
        jdk=${jdk%/bin/*}
        is_recent_jdk "$jdk" && return
    fi
    cat >&2 <<'END'
pugmark: no JDK 25 or later was found. Install one, for example with
    sudo apt install openjdk-25-jdk-headless    (Debian 13, Ubuntu)
    sudo dnf install java-25-openjdk-devel      (Fedora)
    sdk install java 25-tem                     (SDKMAN)
  or set PUGMARK_JAVA_HOME to where yours is.
END
    return 1
}
