# shellcheck shell=bash
# Notes what the JVM is about to change or hide, so that a measured command can be started as the user started us.

# Adds to the array "options".
note_inherited() {
    local entry descriptors=''
    for entry in "/proc/$$/fd/"*; do
        # Bash's own are the listed folder, closed by now, and this script's.
        [[ -L $entry && ! $entry -ef $0 ]] && descriptors+=${entry##*/},
    done
    options+=("-Dpugmark.descriptors=$descriptors" "-Dpugmark.shell=$(ulimit -Sn && trap)")
}
