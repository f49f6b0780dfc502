#!/bin/sh
# Runs as root in the second guest of scripts/check/arm64, which then reads these recordings.
set -eu

# shellcheck source=pugmark-linux/src/test/guest/common.sh
. /ro/common.sh

cp /ro/chain /tmp
# An emulated recorder takes some seconds to begin looking at threads. The path must also cross the shell's wait.
pugmark record --off-cpu -e cpu-clock -F 100 -N -o off-cpu.data sh -c 'sleep 10; /tmp/chain 1500; true'
pugmark sched record -g -N -o sched.data /tmp/chain
perf sched latency -p -i sched.data >perf.latency
