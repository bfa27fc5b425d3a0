import { visibleWidth } from "@mariozechner/pi-tui";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseGoal } from "../../extensions/goal-guard/goal/file/parse.ts";
import { plainRequest } from "../../extensions/goal-guard/goal/goal.ts";
import { createCardComponent } from "../../extensions/goal-guard/hosts/pi/cards.ts";
import { renderWidget } from "../../extensions/goal-guard/hosts/pi/live.ts";
import { RunState } from "../../extensions/goal-guard/ledger/state.ts";
import { sparkline } from "../../extensions/goal-guard/report/metrics.ts";
import { printable } from "../../extensions/goal-guard/text/format.ts";
import { check, goalFile } from "../support/world.ts";

const plain = (_, text) => text;
const coloured = (_, text) => `\x1b[32m${text}\x1b[39m`;
const awkward = fc.string({
  unit: fc.constantFrom(..."ab 漢字🙂\t\n\r\x07", "👩‍💻", "é", "\x1b[2J"),
  maxLength: 120,
  size: "max",
});

function runOf(criteria, phase = {}) {
  const state = new RunState({ request: plainRequest("Greet"), trees: {} } as never);
  state.goal = parseGoal(goalFile({ criteria }));
  return { state, phase: { name: "working", since: Date.now(), ...phase }, clock: { now: () => 65_000 } };
}

const shown = (run, width = 60) => renderWidget(run, width, plain).map((line) => printable(line).slice(3));

test("of many criteria, the unmet are shown and the rest are counted", () => {
  const run = runOf(Array.from({ length: 190 }, (_, n) => check(`t${n}`, `test ${n}`)));
  for (let n = 0; n < 189; n++)
    run.state.checks.set(`t${n}`, { status: n === 150 ? "failed" : "passed", ms: 1 } as never);

  const lines = shown(run);
  expect(lines).toHaveLength(8);
  expect(lines[0]).toBe("goal: Greet · 188/191 met");
  expect(lines.slice(1, 3)).toEqual(["✗ t150     test 150", "· t189     test 189"]);
  expect(lines[5]).toBe("… 187 more: 187 met");
  expect(lines[7]).toBe("0/30 iterations · 1m5s/4h · $0/$25 · 0 tokens");
});

test("at a milestone, it and its criteria are shown, in as many lines", () => {
  const run = runOf([]);
  const criteria = [1, 2].map((milestone) => check(`t${milestone}`, "true", { milestone }));
  run.state.goal = parseGoal(
    goalFile({ criteria }, `# T\n## Milestone 1: A\n${"- a\n".repeat(9)}## Milestone 2: B\n- b\n`),
  );
  const lines = shown(run);
  expect(lines.slice(0, 4)).toEqual(["goal: T · 0/10 met", "Milestone 1 of 2: A", "· t1  true", "· c1  a"]);
  expect(lines).toHaveLength(8);
});

test("a metric shows baseline, best, target and a bar for each attempt, and a wait counts down", () => {
  const metric = { type: "metric", id: "p95", run: "node bench.js", direction: "lower", target: 200 };
  const run = runOf([check("tests", "npm test"), metric], { name: "waiting", until: Date.now() + 3_630_000 });
  const samples = (value) => ({ p95: [value] });
  run.state.metrics.baselined = { frozen: { p95: { unit: "ms" } }, baseline: { samples: samples(400) } } as never;
  run.state.metrics.incumbent.samples = samples(260);
  run.state.attempts = [340, 400, 260].map(
    (value) => ({ measured: { measurement: { candidate: samples(value) } } }) as never,
  );

  expect(shown(run)[1]).toBe("· p95      400 → 260 ms → target ≤ 200  █▅█▁");
  expect(shown(run).at(-2)).toMatch(/^waiting 1h more/);
  expect(sparkline([3, Number.NaN, 3])).toBe("▅·▅");
});

test("a token is masked, even one that the edge would cut in half", () => {
  const token = `ghp_${"a1B2c3".repeat(6)}`;
  const run = runOf([check("deploy", `curl --silent --header ${token}`)], { detail: token });
  run.state.goal = { ...run.state.goal, title: `${"x".repeat(20)} ${token}` } as never;
  expect(shown(run).join("\n")).not.toContain("a1B2");
});

test("no text makes the widget or a card too wide, or gets a control character into the widget", () => {
  const run = runOf([check("tests", "npm test")]);
  const property = fc.property(awkward, fc.integer({ min: 1, max: 100 }), (text, width) => {
    run.state.goal = { ...run.state.goal, title: text, judged: [{ id: text, text }] } as never;
    const widget = renderWidget({ ...run, phase: { ...run.phase, detail: text } } as never, width, coloured);
    const card = { tone: "info", title: printable(text), body: printable(`✗ ${text}\n${text}`), folded: true } as const;
    const [folded, open] = [false, true].map((expanded) =>
      createCardComponent(card, expanded, { fg: coloured }).render(width),
    );

    expect(folded).toHaveLength(1);
    expect(Math.max(...[widget, folded, open].flat().map(visibleWidth))).toBeLessThanOrEqual(width);
    expect(widget.join("").replace(/\p{Cc}\[\d+m/gu, "")).not.toMatch(/\p{Cc}/u);
  });
  fc.assert(property, { seed: 7, numRuns: 100 });
});
