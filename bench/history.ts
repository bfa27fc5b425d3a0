// Times the built `goal-guard history` beside a program that only reads the same ledger and parses its lines. Each timing
// is a whole new process, with its output written to a file. Fails if we take too long beside it, or grow faster than linearly.

import { mkdtempSync, rmSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { execaSync } from "execa";
import { ROOT } from "../examples/scripted/pi.ts";
import { readTextFile } from "../extensions/goal-guard/files.ts";
import { ledgerFile } from "../extensions/goal-guard/ledger/ledger.ts";
import { median } from "../extensions/goal-guard/metric/stats/summary.ts";
import { writeLongRun } from "./history/long-run.ts";

const SIZES = [5000, 10_000, 20_000];
const ROUNDS = 5;
const LIMIT = { attempts: 10_000, ratio: 2, growth: 1.5 };
const BUILT = join(ROOT, "dist", "js");

/** In milliseconds. `cpu` counts every thread, and is the figure to go by on a busy machine. */
interface Timing {
  wall: number;
  cpu: number;
}

const cwd = mkdtempSync(join(tmpdir(), "goal-history-"));
const output = join(cwd, "output");
// The records of a folder with no repo go here.
process.env.PI_CODING_AGENT_DIR = join(cwd, "agent");

function time(...args: string[]): Timing {
  const preload = ["--require", join(ROOT, "bench/history/cpu.cjs")];
  // Users have no cache but the one that the command keeps itself.
  const options = { cwd, stdout: { file: output }, env: { NODE_COMPILE_CACHE: undefined } };
  const { durationMs, stderr } = execaSync(process.execPath, [...preload, ...args], options);
  return { wall: durationMs, cpu: Number(stderr) };
}

/** The sides take turns, so that a change in the machine's speed meets them all. */
function timeSize(attempts: number): Record<"plain" | "card" | "json", Timing> {
  const history = [join(BUILT, "goal-guard.js"), "history"];
  time(...history, "--json");
  const printed = JSON.parse(readTextFile(output) ?? "");
  if (printed.attempts.length !== attempts || printed.damaged.length) throw new Error("The ledger is damaged.");
  const rounds = Array.from({ length: ROUNDS }, () => ({
    plain: time(join(ROOT, "bench/history/plain.js"), ledgerFile(cwd, "long")),
    card: time(...history),
    json: time(...history, "--json"),
  }));
  const typical = (side: keyof (typeof rounds)[number]): Timing => ({
    wall: median(rounds.map((round) => round[side].wall)),
    cpu: median(rounds.map((round) => round[side].cpu)),
  });
  return { plain: typical("plain"), card: typical("card"), json: typical("json") };
}

function miss(what: string): void {
  console.error(`MISSED: ${what}`);
  process.exitCode = 1;
}

try {
  execaSync(process.execPath, [join(ROOT, "scripts", "build.js"), "--no-types"]);
  const machine = `${cpus().length} × ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}`;
  console.log(`Node ${process.version}, ${machine}; median of ${ROUNDS}\n`);
  console.log("| Attempts | Ledger | Read and parse | `history` | `history --json` | Ratio |");
  console.log("|---|---|---|---|---|---|");
  const perAttempt = SIZES.map((attempts) => {
    const megabytes = (writeLongRun(cwd, attempts) / 1e6).toFixed(0);
    const { plain, card, json } = timeSize(attempts);
    const cells = [plain, card, json].map(({ wall, cpu }) => `${wall.toFixed(0)} ms (CPU ${cpu.toFixed(0)} ms)`);
    const ratio = { wall: json.wall / plain.wall, cpu: json.cpu / plain.cpu };
    cells.push(`${ratio.wall.toFixed(2)} (CPU ${ratio.cpu.toFixed(2)})`);
    console.log(`| ${attempts} | ${megabytes} MB | ${cells.join(" | ")} |`);
    if (attempts === LIMIT.attempts && ratio.wall > LIMIT.ratio)
      miss(`at most ${LIMIT.ratio} times reading and parsing`);
    return Math.max(card.cpu, json.cpu) / attempts;
  });
  if ((perAttempt.at(-1) ?? 0) > LIMIT.growth * (perAttempt[0] ?? 0)) miss("linear growth");
} finally {
  rmSync(cwd, { recursive: true });
}
