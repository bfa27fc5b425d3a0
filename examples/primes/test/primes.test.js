import assert from "node:assert/strict";
import { test } from "node:test";
import { countPrimes } from "../src/primes.js";

test("counts the primes below a limit", () => {
  assert.deepEqual([0, 2, 3, 11, 100, 1000].map(countPrimes), [0, 0, 1, 4, 25, 168]);
});
