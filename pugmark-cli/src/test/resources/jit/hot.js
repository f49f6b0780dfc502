function hotScript(seed) {
  for (let i = 0; i < 100000; i++) seed = (seed * 31 + i) % 1000003;
  return seed;
}
for (let end = Date.now() + 500, seed = 1; Date.now() < end; ) seed = hotScript(seed);
