// Times countPrimes(10,000): the fastest call of those that fit in 30 ms, and at least one.

import { countPrimes } from "./src/primes.js";

let fastest = Number.POSITIVE_INFINITY;
const deadline = performance.now() + 30;
do {
  const start = performance.now();
  countPrimes(10_000);
  fastest = Math.min(fastest, performance.now() - start);
} while (performance.now() < deadline);

console.log(`METRIC time=${fastest.toFixed(4)} ms`);
