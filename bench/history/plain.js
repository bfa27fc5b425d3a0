// What `history --json` is set against: read a ledger, and parse its lines.

import { readFileSync } from "node:fs";

export const events = readFileSync(process.argv[2], "utf8")
  .trimEnd()
  .split("\n")
  .map((line) => JSON.parse(line));
