// A reading names one place in the output: one row of several, and one number of a cell.

import { expect, test } from "vitest";
import { readNumber } from "../../../extensions/goal-guard/metric/read/read.ts";
import { metricOf, ran, read, recording, refusal, reread } from "./support.ts";

const BEFORE = recording("k6.before.txt");
const AFTER = recording("k6.after.txt");

test.each([
  [{ id: "p95_ms", select: "http_req_duration.p(95)" }, "1500 ms", 75],
  [{ id: "p95_ms", select: "iteration_duration.p95" }, "1500 ms", 75.17],
  [{ id: "http_req_duration_p95_ms" }, "1500 ms", 75],
  [{ id: "rps", select: "http_reqs" }, "2.5 ops/s", 50],
  [{ id: "http_reqs_per_sec" }, "2.5 ops/s", 50],
  [{ id: "http_reqs", unit: "req/s" }, "2.5 req/s", 50],
  [{ id: "http_reqs", target: { value: 40, unit: "req/s" } }, "2.5 ops/s", 50],
  [{ id: "rps", select: "http_reqs.count" }, "20", 20],
])("labelled rows with %j go from %s to %s", (keys, before, after) => {
  expect(read(BEFORE, keys)).toBe(before);
  expect(reread(BEFORE, AFTER, keys)).toBe(after);
  expect(reread(BEFORE, AFTER.replaceAll("...:", ".......:").replace("  http_req_d", "✓ http_req_d"), keys)).toBe(
    after,
  );
});

test.each([
  [BEFORE, { id: "p95_ms" }, 'select: "http_req_duration.p(95)"'],
  [`✓ 'p(95)<2000' p(95)=1.5s\n${BEFORE}`, { id: "p95_ms" }, 'select: "http_req_duration.p(95)"'],
  [BEFORE, { select: "p(95)" }, 'select: "http_req_duration.p(95)"'],
  [BEFORE, { id: "http_reqs" }, 'select: "http_reqs.rate"'],
  ["GET /a: p50=1ms p95=3ms\nGET /b: p50=2ms p95=3ms", { id: "p95_ms" }, 'select: "GET /b.p95"'],
  ["Reads:\n  avg: 3 ms\nWrites:\n  avg: 3 ms", { id: "avg_ms" }, 'select: "Writes.avg"'],
  ["first\np95: 3 ms\nsecond\np95: 3 ms", { id: "p95_ms" }, "several places"],
  ["users,p95\n1,3\n2,3", { id: "p95" }, "several places"],
  ["get p95=3ms\nput p95=3ms", { select: String.raw`p95=(\d+)` }, "several places"],
])("%#: values that only happen to agree are refused on the baseline", (output, keys, why) => {
  expect(refusal(() => read(output, keys))).toContain(why);
});

test("an id that spells out one of the places reads it", () => {
  const output = (reads) => `Reads:\n  avg: ${reads} ms\nWrites:\n  avg: 3 ms`;
  expect(reread(output(3), output(1), { id: "reads_avg_ms" })).toBe(1);
});

test.each([
  ["took: 3 s 40 MB", "took_mb", "40 MB"],
  ["errors: 12 (3.5%)", "errors_pct", "3.5 %"],
  ["errors: 12 (3.5%)", "errors", "12"],
  ["| name | result |\n| parse | 12 ms (40 MB) |", "parse_mb", "40 MB"],
  ["| name | result |\n| parse | 12 ms (40 MB) |", "parse_ms", "12 ms"],
  ["received....: 22 kB 5.7 kB/s", "received_kb", "22 kB"],
  ["Latency:\n  50% in 0.05 secs\n  90% in 0.06 secs", "p90_latency_ms", "60 ms"],
  ["Name     50%    95%  99.9% 99.99%\nall       52     62    108    109", "all_p95", "62"],
  ["p95: 180 (took 3 s)", "p95_ms", "180 ms"],
  ["time: 1.2 s (± 30 ms)", "time_ms", "1200 ms"],
])("of %j, %s reads %s", (output, id, expected) => {
  expect(read(output, { id })).toBe(expected);
});

test.each([
  ["size: 1 MB (300 kB)", { id: "size_kb" }],
  ["size: 12 kB (built in 3 ms)", { id: "size_ms" }],
  ["parse 12 ms (40 MB)", { id: "parse_mb", select: "parse" }],
  ["speed: 1 234 B/s", { id: "speed_per_sec" }],
  ["took: 1 min 30 s", { id: "took_s" }],
])("%j is refused for %j", (output, keys) => {
  expect(refusal(() => read(output, keys))).toContain(output);
});

test.each([
  [{ format: "pairs", field: "p(95)", unit: "ms", unitPrinted: true }, "wait....: avg=1s p(95)=1.5s", 1500],
  [{ format: "phrase", field: "all" }, "Name     50%    95%    99%\nall      5.2    6.2    7.2", 5.2],
  [{ format: "pairs", field: "vus...." }, "vus....: 3", 3],
  [{ format: "phrase", field: "sent..", unit: "kB", unitPrinted: true }, "sent..: 22 kB 5.7 kB/s", 22],
  [{ format: "pairs", field: "errors", unit: "pct" }, "errors: 12 (3.5%)", 12],
  [{ format: "pairs", field: "p95" }, "first\np95: 3\nsecond\np95: 3", 3],
])("the stored reading %j keeps its place", (frozen, output, value) => {
  expect(readNumber(metricOf({ id: "errors_pct" }), frozen, ran(output))).toBe(value);
});
