// `npm start`: runs a goal in real pi, on a scratch copy of an example project, and shows the proof.

import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { messageOf } from "../../extensions/goal-guard/errors.ts";
import { EXTENSION, lines, ROOT, scriptedHome } from "../scripted/pi.ts";
import { serve } from "../scripted/server.ts";
import type { Example } from "./example.ts";
import { type Options, parseOptions, USAGE } from "./options.ts";

const SCRIPTED = `The worker and the judge are scripted models, served on loopback: no key, no cost (the prices are made up).
pi, the checks, the measurements and the loop are real. For your own models: npm start -- --own-models`;

async function scratchCopy(project: string): Promise<string> {
  const cwd = mkdtempSync(join(tmpdir(), `goal-guard-${project}-`));
  cpSync(join(ROOT, "examples", project), cwd, { recursive: true });
  const git = execa({ cwd });
  await git`git init --quiet`;
  await git`git add --all`;
  await git`git -c user.name=Demo -c user.email=demo@example.com -c commit.gpgSign=false commit --no-verify -m Start`;
  return cwd;
}

async function withScriptedModels<T>({ worker, judge }: Example, use: (env: NodeJS.ProcessEnv) => Promise<T>) {
  const server = await serve({ worker, judge });
  const home = mkdtempSync(join(tmpdir(), "goal-guard-home-"));
  try {
    return await use(scriptedHome(home, server.url));
  } finally {
    await server.close();
    rmSync(home, { recursive: true, force: true });
  }
}

async function demo({ example, ownModels, model }: Options): Promise<number> {
  const line = lines().at(-1);
  if (!line) throw new Error("pi is not installed in this checkout. npm start installs it.");
  const cwd = await scratchCopy(example.project);
  console.log(`Running pi ${line.version} on a scratch copy of examples/${example.project}.`);
  console.log(ownModels ? "The worker and the judge are your own models, as your pi has them set up." : SCRIPTED);
  console.log(`\n$ pi -p '/goal ${example.goal}'\n`);

  // With other extensions off, an installed copy of this one cannot claim /goal as well.
  const args = [line.cli, "--no-extensions", "-e", EXTENSION, "--no-session", ...(model ? ["--model", model] : [])];
  const pi = (env: NodeJS.ProcessEnv) =>
    execa(process.execPath, [...args, "-p", `/goal ${example.goal}`], {
      ...{ cwd, env, extendEnv: false, reject: false },
      stdio: ["ignore", "inherit", "inherit"],
    });
  const { exitCode = 1 } = await (ownModels ? pi(process.env) : withScriptedModels(example, pi));

  if (exitCode === 0) showProof(cwd);
  console.log(`\nThe scratch project is left for you to look at: ${cwd}`);
  return exitCode;
}

function showProof(cwd: string): void {
  const completed = join(".wiggum", "completed");
  for (const name of readdirSync(join(cwd, completed))) {
    console.log(`\n$ cat ${join(completed, name)}\n\n${readFileSync(join(cwd, completed, name), "utf8").trimEnd()}`);
  }
}

try {
  const options = parseOptions(process.argv.slice(2));
  if (options.help) console.log(USAGE);
  else process.exitCode = await demo(options);
} catch (error) {
  console.error(`${messageOf(error)}\n\n${USAGE}`);
  process.exitCode = 1;
}
