// See planted.c.
function p_inner(x) { return (x * 31 + 7) & 0xfffff; }

function p_middle(x) { return p_inner(x) + p_inner(x >> 3); }

function p_outer(x) {
  for (let i = 0; i < 100000; i++) x = (x + p_middle(x)) & 0xfffff;
  return x;
}

function p_spin(x) {
  for (let i = 0; i < 300000; i++) x = (x * 31 + (x >> 7)) & 0xfffff;
  return x;
}

function p_deep(depth, x) { return depth === 1 ? p_spin(x) : p_deep(depth - 1, x); }

function p_compare(a, b) { return a - b; }

function p_sort() { return Array.from({ length: 3000 }, (_, i) => (i * 7919) % 5003).sort(p_compare)[9]; }

function p_work(seconds) {
  for (let x = 1; process.cpuUsage().user < seconds * 1e6; ) x = (p_outer(x) + p_deep(20, x) + p_sort()) & 0xfffff;
}

p_work(Number(process.argv[2]));
