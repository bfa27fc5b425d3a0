// `npm run bench:soak`: real pi under crashes, a careless worker, a long run, floods and many attempts. Prints Markdown
// tables, and fails on any fault.
//
// The kills do not cover what the worker overwrites between two stops, an edit in the instant before we replace a file or
// through a handle that was already open, a clean that stalls halfway through .wiggum/, or an undo after the judge's DONE.

import { existsSync } from "node:fs";
import { parseArgs } from "node:util";
import { z } from "zod";
import { type Line, lines } from "../examples/scripted/pi.ts";
import { messageOf } from "../extensions/goal-guard/errors.ts";
import { careless, SETTINGS } from "./soak/careless.ts";
import { crashes } from "./soak/crashes.ts";
import { floods } from "./soak/floods.ts";
import { guardrails } from "./soak/guardrails.ts";
import { FEWEST_ITERATIONS, longRun } from "./soak/long-run.ts";
import { night } from "./soak/night.ts";
import type { Result } from "./soak/result.ts";
import { onStage, type Stage } from "./soak/stage.ts";
import { store } from "./soak/store.ts";
import { seededRandom } from "./stats/machine.ts";

const PARTS = ["crashes", "night", "careless", "long-run", "floods", "store", "guardrails"] as const;
const USAGE = `Usage: npm run bench:soak -- [${PARTS.join("] [")}] [--kills N] [--rounds N] [--acts N] [--fence METHOD] [--iterations N] [--attempts N] [--line VERSION] [--seed N]
  --kills N       Kills for each line of pi (150)
  --rounds N      Acts of the careless worker for each line of pi (300)
  --acts N        How many of those acts share a run (5)
  --fence METHOD  Only the careless runs under namespaces or landlock, or the controls with lifted
  --iterations N  The length of the long run (300)
  --attempts N    Attempts on the store's big file (100)
  --seed N        Picks the moments and the acts. The machine's timing still varies (1)
It needs Linux, prlimit, bubblewrap and 2 GB of temp space. The project of a goal with a fault is kept.`;

const whole = z.coerce.number().int();
const Options = z.object({
  parts: z.array(z.enum(PARTS)),
  /** For each line of pi. */
  kills: whole.min(1).default(150),
  /** Of the careless worker, for each line of pi. */
  rounds: whole.min(1).default(300),
  /** How many of them share a run. */
  acts: whole.min(1).default(5),
  fence: z.enum(["namespaces", "landlock", "lifted"]).optional(),
  iterations: whole.min(FEWEST_ITERATIONS).default(300),
  attempts: whole.min(1).default(100),
  line: z.enum(lines().map(({ version }) => version)).optional(),
  seed: whole.default(1),
});
type Options = z.infer<typeof Options>;

function readOptions(): Options {
  try {
    const text = { type: "string" } as const;
    const options = {
      kills: text,
      rounds: text,
      acts: text,
      fence: text,
      iterations: text,
      attempts: text,
      line: text,
      seed: text,
    };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    if (!existsSync("/proc"))
      throw new Error("The soak reads processes and their memory from /proc, so it needs Linux.");
    return Options.parse({ ...values, parts: positionals.length ? positionals : PARTS });
  } catch (error) {
    console.error(`${error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)}\n${USAGE}`);
    process.exit(1);
  }
}

function report(part: string, headings: string[], results: Result[]): void {
  const row = (cells: (string | number)[]): void => console.log(`| ${cells.join(" | ")} |`);
  console.log(`\n## ${part}\n`);
  row(["", ...headings]);
  row(["---", ...headings.map(() => "---")]);
  for (const name of new Set(results.flatMap(({ figures }) => Object.keys(figures)))) {
    row([name, ...results.map(({ figures }) => figures[name] ?? "")]);
  }
  for (const [index, { faults }] of results.entries()) {
    for (const fault of faults) console.log(`\nFAULT, ${headings[index]}: ${fault}`);
    if (faults.length) process.exitCode = 1;
  }
}

const { parts, kills, rounds, acts, fence, iterations, attempts, line, seed } = readOptions();
const chosen = lines().filter(({ version }) => version === (line ?? version));
const ON_PI = {
  // Each line gets moments of its own.
  crashes: (stage: Stage) => crashes(stage, kills, seededRandom(seed + Number.parseInt(stage.line.version, 10))),
  night: (stage: Stage) => night(stage, kills, seededRandom(seed + Number.parseInt(stage.line.version, 10))),
  "long-run": (stage: Stage) => longRun(stage, iterations),
  floods,
  store: (stage: Stage) => store(stage, attempts),
};

async function reportCareless(each: Line): Promise<void> {
  const settings = Object.entries(SETTINGS).filter(([, setting]) => setting.fence === (fence ?? setting.fence));
  const results = await Promise.all(
    settings.map(([name, setting]) => {
      const own = 1000 * seed + 10 * Number.parseInt(each.version, 10) + Object.keys(SETTINGS).indexOf(name);
      const plan = { rounds: Math.ceil(rounds * setting.share), actsPerRun: acts, seed: own };
      return onStage(each, (stage) => careless(stage, setting, plan));
    }),
  );
  report(
    `careless, pi ${each.version}`,
    settings.map(([name]) => name),
    results,
  );
}

console.log(`Node ${process.versions.node}, seed ${seed}`);
for (const part of parts) {
  if (part === "guardrails") report(part, ["Count"], [guardrails()]);
  else if (part === "careless") for (const each of chosen) await reportCareless(each);
  else {
    const results = await Promise.all(chosen.map((each) => onStage(each, ON_PI[part])));
    report(
      part,
      chosen.map(({ version }) => `pi ${version}`),
      results,
    );
  }
}
