# shellcheck shell=bash
# Sourced by the checks that are shell scripts.

# Usage: expect WHAT-IS-CHECKED WANTED-TEXT ACTUAL-TEXT
expect() {
    [[ $3 == *"$2"* ]] || { printf 'FAILED: %s: no "%s" in:\n%s\n' "$1" "$2" "$3" >&2; exit 1; }
    echo "ok: $1"
}
