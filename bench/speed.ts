// `npm run bench`: what the loop costs, beside the plain way, on real pi with scripted models. Fails on a missed target.

import { availableParallelism, cpus, loadavg } from "node:os";
import { parseArgs } from "node:util";
import { z } from "zod";
import { lines } from "../examples/scripted/pi.ts";
import { messageOf } from "../extensions/goal-guard/errors.ts";
import { onStage, type Stage } from "./soak/stage.ts";
import { checkouts } from "./speed/checkout.ts";
import { commandStartUp } from "./speed/command.ts";
import { raceOnDisk } from "./speed/disk.ts";
import { fenceCost } from "./speed/fence.ts";
import { firstRequest } from "./speed/first-request.ts";
import { isolate } from "./speed/isolate.ts";
import { checks, HUGE, stops } from "./speed/latency.ts";
import { ownText } from "./speed/own-text.ts";
import { isMiss, type Row, tableOf } from "./speed/row.ts";
import { startUp } from "./speed/start-up.ts";
import { suites } from "./speed/suites.ts";
import { tokens } from "./speed/tokens.ts";
import { toolCalls } from "./speed/tools.ts";

const PARTS = [
  "tools",
  "first",
  "stops",
  "checks",
  "checkout",
  "isolate",
  "disk",
  "fence",
  "start-up",
  "command",
  "tokens",
  "text",
  "suites",
] as const;
const USAGE = `Usage: npm run bench -- [${PARTS.join("] [")}] [--files N]... [--line VERSION] [--repeats N] [--pause MS] [--repo DIR --check CMD]
  --pause MS  How long the worker thinks before each reply (2000)
  --repo DIR  For suites: a repo whose last commit is the work, in place of a suite that sleeps for a minute
isolate and disk write 2 GB, and remove it. Generated repos stay in goal-guard-bench in the temp folder, and take up to 1 GB each.`;
/** A start is short, and its target is close to the noise. */
const STARTS_PER_REPEAT = 20;
const PAIRS_PER_REPEAT = 40;
const COMMANDS_PER_REPEAT = 4;

/** In a smaller repo, `git status` takes too little time to stand beside. */
const LARGE = 20_000;

const whole = z.coerce.number().int().min(1);
const Options = z.object({
  parts: z.array(z.enum(PARTS)),
  files: z.array(whole).default([2000, 20_000, 200_000]),
  line: z.enum(lines().map(({ version }) => version)).optional(),
  repeats: whole.default(3),
  pause: whole.default(2000),
  repo: z.string().optional(),
  check: z.string().default("npm test"),
});

function readOptions(): z.infer<typeof Options> {
  try {
    const text = { type: "string" } as const;
    const options = {
      files: { ...text, multiple: true },
      line: text,
      repeats: text,
      pause: text,
      repo: text,
      check: text,
    } as const;
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    return Options.parse({ ...values, parts: positionals.length ? positionals : PARTS });
  } catch (error) {
    console.error(`${error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)}\n${USAGE}`);
    process.exit(1);
  }
}

const { parts, files, line, repeats, pause, repo, check } = readOptions();

async function measure(stage: Stage): Promise<Row[]> {
  const rows: Row[] = [];
  for (const size of files) {
    if (parts.includes("tools") && size >= LARGE) rows.push(...(await toolCalls(stage, { size, repeats, pause })));
    if (parts.includes("first") && size >= LARGE) rows.push(...(await firstRequest(stage, { size, repeats, pause })));
    if (parts.includes("stops")) rows.push(...(await stops(stage, { size, repeats, pause })));
    if (parts.includes("checks") && size < HUGE) rows.push(...(await checks(stage, { size, repeats, pause })));
    if (parts.includes("checkout") && size === LARGE) rows.push(...(await checkouts(stage, size, repeats * 5)));
    if (parts.includes("isolate") && size === LARGE) rows.push(...(await isolate(stage, size, repeats)));
  }
  if (parts.includes("disk")) rows.push(...(await raceOnDisk(stage)));
  if (parts.includes("fence")) rows.push(...(await fenceCost(stage, repeats * PAIRS_PER_REPEAT)));
  if (parts.includes("start-up")) rows.push(...(await startUp(stage, repeats * STARTS_PER_REPEAT)));
  if (parts.includes("command")) rows.push(...(await commandStartUp(stage, repeats * COMMANDS_PER_REPEAT)));
  if (parts.includes("tokens")) rows.push(...(await tokens(stage)));
  if (parts.includes("text")) rows.push(...(await ownText(stage)));
  if (parts.includes("suites")) rows.push(...(await suites(stage, repo ? { repo, check } : undefined)));
  return rows;
}

const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}`;
console.log(`Node ${process.versions.node}, ${machine}`);
for (const each of lines().filter(({ version }) => version === (line ?? version))) {
  console.log(`\n## pi ${each.version}\n`);
  const rows = await onStage(each, measure);
  console.log(tableOf(rows));
  if (rows.some(isMiss)) process.exitCode = 1;
}
