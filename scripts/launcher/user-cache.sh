# shellcheck shell=bash disable=SC2154 # The launcher sets app, helpers and jdk.
# Sourced by the launcher of a release. An AOT cache suits one JVM and one set of jars, so each user makes their own.

# Sets $aot to a cache in the given folder, making it first if need be, or to nothing: then commands only start later.
use_user_cache() {
    local folder=$1 build line runtime='' made_for=''
    aot=''
    read -r build <"$app/build-id"
    while IFS= read -r line; do
        [[ $line == JAVA_RUNTIME_VERSION=* || $line == JAVA_VERSION=* ]] && runtime+=$line
    done <"$jdk/release"
    local wanted="$build $jdk $runtime"
    # The JVM trusts a cache as it does code, so it must be this user's own, also under sudo.
    if [[ -O $folder && -f $folder/made-for ]]; then
        IFS= read -r made_for <"$folder/made-for" || made_for=''
    fi
    if [[ $made_for != "$wanted" || $app/pugmark.jar -nt $folder/made-for ]]; then
        [[ ${PUGMARK_PREPARE:-} != no ]] && (make_user_cache) </dev/null >&2 || return 0
    fi
    # shellcheck disable=SC2034 # The launcher reads it.
    aot=$folder/pugmark.aot
}

make_user_cache() {
    local nearest=$folder
    while [[ ! -e $nearest && $nearest == */* ]]; do nearest=${nearest%/*}; done
    umask 077
    # Root with someone else's HOME must leave nothing there. A sticky folder, such as /tmp, is everyone's.
    [[ -O $nearest || -k $nearest ]] && mkdir -p -- "$folder" 2>/dev/null && [[ -O $folder ]] || return 1
    # One run makes the cache while the others do without. The lock of a run that was killed lapses.
    find "$folder" -maxdepth 1 -name lock -mmin +10 -exec rm -rf {} + 2>/dev/null
    mkdir -- "$folder/lock" 2>/dev/null || return 1
    trap 'rm -rf -- "$folder/lock"' EXIT
    echo "pugmark: preparing for quick starts, once; this takes a few seconds"
    rm -f -- "$folder/made-for" "$folder/pugmark.aot"
    if "$helpers/train" "$app" "$jdk" "${app%/*}/examples" "$folder/lock/pugmark.aot" >"$folder/log" 2>&1; then
        mv -- "$folder/lock/pugmark.aot" "$folder/pugmark.aot"
    else
        echo "pugmark: that failed, so commands will start more slowly; see $folder/log, and remove its folder to retry"
    fi
    echo "$wanted" >"$folder/lock/made-for" || return 1
    [[ $app/pugmark.jar -nt $folder/lock/made-for ]] && touch -r "$app/pugmark.jar" "$folder/lock/made-for"
    mv -- "$folder/lock/made-for" "$folder/made-for"
}
