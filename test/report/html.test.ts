import { join } from "node:path";
import { expect, test } from "vitest";
import { writeReport } from "../../extensions/goal-guard/report/html/page.ts";
import { LINES, storedRun } from "../ledger/stored.ts";
import { browse } from "./browser.ts";

const SECRET = `ghp_${"a1B2".repeat(9)}`;
const HOSTILE = `"'></title></style></svg></pre><script>alert(1)</script><img src=x onerror=alert(1)><!--\u202E\u001b[31m ${SECRET} ${"W".repeat(200)}`;
/** Enums, and what names a snapshot. */
const FIXED = /^(type|by|side|status|decision|state|outcome|direction|sampling|evaluator)$/;

/** Every free string, and every key that is a criterion's id, gets the hostile text. */
function poisoned(value, key = "") {
  if (typeof value === "string") return FIXED.test(key) || /^(not-)?met$/.test(value) ? value : value + HOSTILE;
  if (Array.isArray(value)) return value.map((item) => poisoned(item, key));
  if (typeof value !== "object" || value === null) return value;
  const isId = (name) => /^(cpu|bytes|tests)$/.test(name);
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [isId(name) ? name + HOSTILE : name, poisoned(item, name)]),
  );
}

test("hostile text in every field stays text, in light and dark, and on a phone", async ({ skip }) => {
  const later = [
    { type: "rescored", attempt: 1, decision: "keep", code: "", reason: "", digest: "" },
    { type: "excepted", paths: [""], plea: "", granted: true, ruling: "" },
    { type: "revoked", from: 6, incumbent: "", reason: "" },
    { type: "ended", outcome: "blocked", reason: "" },
    {
      ...{ type: "replayed", attempt: 5, evaluator: "current", tree: "", digest: "", fingerprint: "", trouble: "" },
      ...{ checks: [], samples: { cpu: [1] }, units: { cpu: "" }, provided: [], lacking: [] },
    },
  ].map((event) => ({ v: 1, at: "", clock: 0, ...event }));
  const events = [...LINES.map((line) => JSON.parse(line)), ...later];
  const { cwd, open } = storedRun(events.map((event) => JSON.stringify(poisoned(event))));
  expect(open().damaged).toEqual([]);
  const { page, incidents, text } = await browse(join(cwd, await writeReport(cwd, open())), skip);

  expect(incidents).toEqual([]);
  expect(await page.locator("script, img, a, [onerror], [style]").count()).toBe(0);
  expect(await page.locator("h2").allInnerTexts()).toEqual(
    "What to know,Proof,Metrics,Pareto front,Attempts,The whole change,Spend".split(","),
  );
  expect(await page.locator("figure").count()).toBe(3);
  expect(text.split("<script>alert(1)</script>").length).toBeGreaterThan(50);
  expect(await page.content()).not.toMatch(/ghp_a1B2|\u202E|NaN/);

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  expect(await background()).toBe("rgb(246, 247, 249)");
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await background()).toBe("rgb(15, 18, 24)");
  await page.setViewportSize({ width: 360, height: 700 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);

  // Were anything to slip through unescaped, the page's own policy would still stop it.
  await expect(page.addScriptTag({ content: "document.title = 'ran'" })).rejects.toThrow(/Content Security Policy/);
});
