#!/bin/sh
# Runs as root in the guest of scripts/check/arm64, with the jars in /ro. Each JVM takes some seconds there.
set -eu

# shellcheck source=pugmark-linux/src/test/guest/common.sh
. /ro/common.sh

work='dd if=/dev/zero of=/dev/null bs=1M count=100'

echo 1 >/proc/sys/kernel/perf_user_access
jvm dev.pugmark.counters.HardwareCheck user
pugmark doctor --self-test | tee /tmp/out
grep -c ' pass  ' /tmp/out | expect '^6$'
echo 0 >/proc/sys/kernel/perf_user_access
jvm dev.pugmark.counters.HardwareCheck system >/tmp/out
expect 'instructions:u: kernel.perf_user_access is 0' </tmp/out

# Emulated instruction counts are exact, so ours and perf's must agree closely. Ten events must share seven counters.
# shellcheck disable=SC2086
perf stat -x, -o /tmp/perf.csv -e instructions:u $work 2>/dev/null
# shellcheck disable=SC2086
pugmark stat -x, -o /tmp/ours.csv -e '{instructions,cycles}:u,armv8_pmuv3/inst_retired/u' $work 2>/dev/null
expect '^[0-9]+,,instructions,.*insn per cycle' </tmp/ours.csv
awk -F, '/inst/ { n[++i] = $1 } END { print (i == 3 && n[2] / n[1] > 0.98 && n[2] / n[1] < 1.02 && n[3] == n[2]) ? "counts agree" : "differ", n[1], n[2], n[3] }' \
    /tmp/perf.csv /tmp/ours.csv | expect agree
pugmark stat -a -A -o /tmp/out -e r8,r8,r8,r8,r8,r8,r8,r8,r8,r8 sleep 0.2
expect '^CPU0 +[0-9]+ +r8 +\([0-9.]+%\)' </tmp/out

# shellcheck disable=SC2086
pugmark record -g -F 1000 -o cycles.data $work
perf report -i cycles.data --stdio --no-children -g none | expect '% +dd +\[kernel.kallsyms\] +\[k\] [a-z_]'

# Sockets and cores are named as perf names them.
for flag in --per-socket --per-core; do
    perf stat -a $flag -x, -e cpu-clock true 2>&1 | cut -d, -f1,2 >/tmp/perf.csv
    pugmark stat -a $flag -x, -o /tmp/out -e cpu-clock --timeout 20
    expect "^$(cat /tmp/perf.csv),[0-9.]+,msec,cpu-clock" </tmp/out
done

pugmark record -N -a -e sched:sched_process_exec -o tracepoint.data /usr/bin/true
perf script -i tracepoint.data | expect 'sched_process_exec: filename=/usr/bin/true'

mount -t cgroup2 none /sys/fs/cgroup
echo +pids >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/chosen
jvm dev.pugmark.counters.SystemWideCheck
pugmark record -N -C 0 -e cpu-clock -F 1000 -G chosen -o cgroup.data \
    sh -c "head -c 9000000 /dev/zero | md5sum; echo 0 >/sys/fs/cgroup/chosen/cgroup.procs; $work"
perf script -i cgroup.data -F comm | awk '{ n[$1]++ } END { print n["dd"] + 0, "in the cgroup,", n["md5sum"] + 0, "outside" }' |
    expect '^[1-9][0-9]+ in the cgroup, 0 outside'
