// A known value is planted in each format, among noise and damage. The reader gives that value or refuses.

import fc from "fast-check";
import { expect, test } from "vitest";
import { Unreadable } from "../../../extensions/goal-guard/metric/read/read.ts";
import { outcome, read, reread } from "./support.ts";

const SEEDED = { seed: 1, numRuns: 1000 };

/** `#` stands for the value. Every other number is under 100, and no planted value is. */
const TEMPLATES = [
  "METRIC other=3\nMETRIC result=# ms",
  "runs: 5\nresult: #, spread: 2",
  "#",
  '{"result":#,"n":4}',
  '{\n  "n": 4,\n  "stats": {\n    "result": #\n  }\n}',
  "Benchmark 1: x\n  Time (mean ± σ):  # ms ±  1.2 ms  [User: 0.8 ms, System: 0.4 ms]\n  Range (min … max):  2 ms … 9 ms  3 runs",
  "goos: linux\nBenchmarkSplit-2  50  # ns/op  48 B/op  1 allocs/op\nPASS",
  "File | % Stmts | % Branch | % Funcs | % Lines |\nAll files | 1 | 2 | 3 | # |\n a.js | 5 | 6 | 7 | 8 | 3-4",
  "Name  Stmts  Miss  Cover\na.py  6  2  67%\nTOTAL  9  2  #%",
  "real\t0m#.000s\nuser\t0m0.002s\nsys\t0m0.000s",
  " 4 a.py\n # total",
  "4\ta\n#\ttotal",
  "runs,result\n5,#",
];

const NOISE = [
  "",
  "> app@1.0.0 bench",
  "3 warnings",
  "retries: 2",
  "2024-01-01T10:00:00Z started pid=77",
  "(node:12) Warning: slow",
  "[====>    ] 45%",
  '{"level":30,"msg":"result=7"}',
  "result: NaN",
  "ok  pkg  0.01s",
  "{",
  "}",
];

const at = fc.nat();
const onLines = (edit: (lines: string[], index: number) => string[]) => (index: number) => (text: string) => {
  const lines = text.split("\n");
  return edit(lines, index % lines.length).join("\n");
};
const replaceValue = fc
  .constantFrom("", "NaN", "N/A", "0x1F", "1,234", "5-6", "3/4", "null", "--")
  .map((bad) => (text: string) => text.replace("#", bad));
const damage = fc.oneof(
  fc
    .tuple(at, fc.constantFrom(...NOISE))
    .map(([index, noise]) => onLines((lines, i) => lines.toSpliced(i, 0, noise))(index)),
  at.map(onLines((lines, i) => lines.toSpliced(i, 1))),
  at.map(onLines((lines, i) => lines.toSpliced(i, 0, lines[i] ?? ""))),
  at.map(onLines((lines, i) => lines.slice(0, i + 1))),
  at.map(onLines((lines, i) => [...lines.slice(i), ...lines.slice(0, i)])),
  at.map(onLines((lines, i) => lines.with(i, `17%\r\x1b[2K${lines[i]}\r`))),
  fc.constant((text: string) => text.replace("#", "\x1b[1;32m#\x1b[0m")),
  replaceValue,
);

test("a later run gives the planted value or a refusal", () => {
  let readings = 0;
  const planted = fc.integer({ min: 100, max: 999_999 });
  const property = fc.property(
    fc.constantFrom(...TEMPLATES),
    planted,
    fc.array(damage, { maxLength: 4 }),
    (template, value, damages) => {
      const baseline = template.replace("#", "123");
      expect(reread(baseline, template.replace("#", `${value}`))).toBe(value);
      const later = damages.reduce((text, apply) => apply(text), template).replaceAll("#", `${value}`);
      const result = outcome(() => reread(baseline, later));
      if (result instanceof Unreadable) return;
      expect(result, later).toBe(value);
      readings++;
    },
  );
  fc.assert(property, SEEDED);
  expect(readings).toBeGreaterThan(SEEDED.numRuns / 3);
});

test("any text gives a finite number or a refusal", () => {
  const pieces = fc.constantFrom(...TEMPLATES.flatMap((template) => template.replace("#", "7").split(/\b/)));
  const text = fc.string({ unit: fc.oneof(pieces, fc.string({ unit: "binary", maxLength: 2 })), size: "medium" });
  const property = fc.property(text, fc.option(fc.string(), { nil: undefined, freq: 2 }), (output, select) => {
    const result = outcome(() => read(output, { select }));
    expect(result instanceof Unreadable || Number.isFinite(Number.parseFloat(result))).toBe(true);
  });
  fc.assert(property, SEEDED);
});

// A quadratic step would take these past the test's timeout.
test.each([
  "1",
  " ",
  "a=",
  '{"never": "closed",\n',
  '{"a":[',
  "\x1b]",
  "1,",
  "[==",
  `${"1".repeat(1990)}\n`,
  `${"a ".repeat(990)}\n`,
])("a megabyte of one pattern does not hang the reader (%#)", (pattern) => {
  expect(read(`${pattern.repeat(1e6 / pattern.length)}\nMETRIC result=7`)).toBe("7");
});
