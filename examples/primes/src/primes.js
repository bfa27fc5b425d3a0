/** How many primes there are below `limit`. */
export function countPrimes(limit) {
  let count = 0;
  for (let n = 2; n < limit; n++) if (isPrime(n)) count++;
  return count;
}

function isPrime(n) {
  let divisors = 0;
  for (let d = 2; d < n; d++) if (n % d === 0) divisors++;
  return divisors === 0;
}
