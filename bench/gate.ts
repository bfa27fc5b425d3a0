// `npm run eval:gate`: gates a repo's last merged changes, each with its own message as the intent.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { execa } from "execa";
import { z } from "zod";
import { CheckJson } from "../extensions/goal-guard/commands/check.ts";
import { inPackage } from "../extensions/goal-guard/package.ts";
import { parseJson } from "../extensions/goal-guard/text/json.ts";
import { type Clone, openClone } from "./commits/clone.ts";
import { gitIn } from "./commits/git.ts";
import { Count, command } from "./commits/options.ts";

const USAGE = `Usage: npm run eval:gate -- <path of a git repo> --check CMD --model PROVIDER/ID --results DIR [flags]
  --results DIR  Keeps each change's result. A change that has one is not gated again
  --setup CMD    Installs the dependencies, in files that git ignores
  --count N      How many of the last changes (20)
  --shard K/N    Gates only every Nth change, from the Kth
  --report       Gates nothing, and prints the results so far`;

const Options = z.object({
  repo: z.string({ error: "Name one git repo." }),
  check: command("--check needs the project's test command."),
  model: command("--model needs the judge, as provider/id."),
  results: command("--results needs a folder."),
  setup: command("--setup needs a command.").optional(),
  count: Count.default(20),
  shard: z
    .string()
    .regex(/^[1-9]\d*\/[1-9]\d*$/, "--shard needs two numbers, such as 1/2.")
    .default("1/1"),
  report: z.boolean().default(false),
});
type Options = z.infer<typeof Options>;

function readOptions(): Options {
  const text = { type: "string" } as const;
  const flags = { check: text, model: text, results: text, setup: text, count: text, shard: text };
  const { values, positionals } = parseArgs({
    options: { ...flags, report: { type: "boolean" } },
    allowPositionals: true,
  });
  const { data, error } = Options.safeParse({ ...values, repo: positionals[0] });
  const cwd = process.env.INIT_CWD ?? "";
  if (data) return { ...data, repo: resolve(cwd, data.repo), results: resolve(cwd, data.results) };
  console.error(`${error.issues.map(({ message }) => message).join(" ")}\n${USAGE}`);
  process.exit(1);
}

/** Nothing where the gate itself failed, which is no verdict on the change. */
async function gateChange(clone: Clone, commit: string, { check, model }: Options): Promise<CheckJson | undefined> {
  const failed = await clone.prepare(commit);
  if (failed) return void console.error(`--setup failed:\n${failed.output}`);
  const intent = join(clone.scratch, "intent.md");
  writeFileSync(intent, await clone.git.run(["log", "-1", "--format=%B", commit]));
  const program = [...process.execArgv, inPackage("extensions/goal-guard/hosts/cli/bin.ts")];
  const words = ["check", `--base=${commit}^`, `--intent=${intent}`, `--check=${check}`, "--json"];
  const options = { cwd: clone.dir, env: { WIGGUM_JUDGE_MODEL: model }, reject: false };
  const { stdout, stderr } = await execa(process.execPath, [...program, ...words], options);
  const result = CheckJson.safeParse(parseJson(stdout)).data;
  return result?.passed || result?.feedback !== undefined ? result : void console.error(stderr);
}

const options = readOptions();
const log = ["log", "--first-parent", "--min-parents=1", `--max-count=${options.count}`, "--format=%H %s"];
const changes = (await gitIn(options.repo).run(log)).split("\n").map((line) => {
  const [commit = "", ...words] = line.split(" ");
  return { commit, name: `${commit.slice(0, 8)} ${words.join(" ")}`, file: join(options.results, `${commit}.json`) };
});

if (!options.report) {
  // Exiting runs the handlers that end our commands and remove the clone.
  for (const signal of ["SIGINT", "SIGTERM"] as const)
    process.on(signal, () => process.exit(128 + constants.signals[signal]));
  mkdirSync(options.results, { recursive: true });
  const [shard = 1, shards = 1] = options.shard.split("/").map(Number);
  const clone = await openClone(options);
  for (const [at, { commit, name, file }] of changes.entries()) {
    if (at % shards !== shard - 1 || existsSync(file)) continue;
    console.error(`Gating ${name}`);
    const result = await gateChange(clone, commit, options);
    if (result) writeFileSync(file, JSON.stringify(result, undefined, 2));
    else process.exitCode = 1;
  }
}

const counts = { passed: 0, refused: 0, "not gated": 0 };
for (const { name, file } of changes) {
  const result = existsSync(file) ? CheckJson.parse(JSON.parse(readFileSync(file, "utf8"))) : undefined;
  const outcome = !result ? "not gated" : result.passed ? "passed" : "refused";
  counts[outcome]++;
  console.log(`${outcome.padEnd(9)} ${name}`);
  if (outcome === "refused") console.log(result?.reason?.replace(/^/gm, "          "));
}
console.log(
  `\n${counts.passed} of ${changes.length} pass. Refused: ${counts.refused}. Not gated: ${counts["not gated"]}.`,
);
