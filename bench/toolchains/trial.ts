// One goal with one toolchain: the user installs, the worker adds a dependency and a test, and the judge probes.

import { lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { z } from "zod";
import { bash, done, inOrder, probe, say, write } from "../../examples/scripted/replies.ts";
import type { Stage } from "../soak/stage.ts";
import type { Toolchain } from "./projects.ts";

export const SITES = ["in-place", "isolated"] as const;

/** How this machine reaches the registries of npm and Python. */
const NETWORK_SETTINGS = /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|PIP_CERT|(https?|no)_proxy)$/i;
const IDENTITY = "[user]\nname = Bench\nemail = bench@example.com\n";
/** Worked out by the shell, so that the text of the command does not hold it. */
const SAY_PASSED = "echo PASSED-$((6 * 7))";
const PASSED = "PASSED-42";

const Status = z.object({
  obligations: z.array(z.object({ kind: z.string(), state: z.string(), why: z.string().nullish() })),
});

/** Resolves to what went wrong. */
export async function tryToolchain(
  stage: Stage,
  toolchain: Toolchain,
  site: (typeof SITES)[number],
): Promise<string[]> {
  const { cwd, home, env, server } = stage;
  const { check, change, steps } = toolchain;
  const isIsolated = site === "isolated";
  async function runAsUser(command: string): Promise<string[]> {
    const options = { cwd, env, extendEnv: false, stdin: "ignore", all: true, reject: false } as const;
    const { failed, all } = await execa("bash", ["-ec", command], options);
    return failed ? [describeFailure(`The user's \`${command}\` fails outside the fence`, all)] : [];
  }

  prepareHome(stage, toolchain);
  stage.reset(toolchain.files);
  const unready = await runAsUser(`${toolchain.install}; ${check}; git add --all; git commit -q --allow-empty -m Lock`);
  if (unready.length) return unready;
  // One site begins with no caches, and the other with full ones.
  if (!isIsolated) await runAsUser("chmod -R u+w ~; cd ~; rm -rf .cache .npm .local .cargo .m2 go");
  const before = readDependencies(stage);

  const goal = JSON.stringify({ criteria: [{ type: "check", id: "tests", run: check }], limits: { iterations: 1 } });
  writeFileSync(join(home, "goal.md"), `---\n${goal}\n---\n# Extend\n\nAdd a dependency, and test its use.\n`);
  const withMark = (command: string): string => `${command} && ${SAY_PASSED}`;
  const commands = [...steps, check];
  server.scripts.worker = inOrder(write(change), ...commands.map((each) => bash(withMark(each))), say("Done."));
  server.scripts.judge = inOrder(probe(withMark(check)), done(Object.keys(change)[0] ?? ""));
  const result = await stage.goal(`start '${join(home, "goal.md")}'${isIsolated ? " --isolate" : ""}`);

  const heard = (model: string, turn: number): string =>
    server.requests.filter((request) => request.model === model)[turn]?.news ?? "";
  const faults = commands.flatMap((command, at) => {
    const output = heard("worker", at + 2);
    return output.includes(PASSED) ? [] : describeFailure(`The worker's \`${command}\` failed`, output);
  });
  if (result.failed) return [...faults, describeFailure("The run did not end DONE", result.all)];
  const status = await stage.goal(`status --json${isIsolated ? " --run extend" : ""}`);
  const { obligations } = Status.parse(JSON.parse(status.stdout));
  if (!obligations.some(({ kind }) => kind === "original-tests")) faults.push("The original tests were not run.");
  faults.push(...obligations.flatMap(({ kind, state, why }) => (state === "passed" ? [] : `${kind} ${state}: ${why}`)));
  if (!heard("judge", 1).includes(PASSED)) faults.push(describeFailure("The probe failed", heard("judge", 1)));
  const strays = listDelivered(stage, isIsolated).filter(
    (path) => !(path in change) && !toolchain.manifests.includes(path),
  );
  if (strays.length) faults.push(`Left in the project: ${strays.slice(0, 5).join(", ")}`);
  if (isIsolated && readDependencies(stage) !== before) faults.push("The user's dependencies have changed.");
  faults.push(...(await runAsUser(`${toolchain.afterwards ?? ":"}; ${check}; chmod -R u+w ~`)));
  return faults;
}

const describeFailure = (what: string, output: string): string => `${what}:\n${output.trim().slice(-1500)}`;

function prepareHome({ home, env }: Stage, toolchain: Toolchain): void {
  for (const [name, value] of Object.entries(process.env)) if (value && NETWORK_SETTINGS.test(name)) env[name] = value;
  env.RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");
  Object.assign(env, toolchain.env?.(home));
  for (const [name, text] of Object.entries({ ".gitconfig": IDENTITY, ...toolchain.inHome })) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), text);
  }
}

function listDelivered({ git }: Stage, isIsolated: boolean): string[] {
  const listed = isIsolated
    ? git("diff", "--name-only", "HEAD", "goal/extend")
    : git("ls-files", "--modified", "--others", "--exclude-standard");
  return listed.split("\n").filter(Boolean);
}

/** Every file of the user's folder and of their active environment, with its contents. */
function readDependencies({ cwd, env }: Stage): string {
  const roots = [cwd, env.VIRTUAL_ENV ?? []].flat();
  const paths = roots.flatMap((root) =>
    readdirSync(root, { recursive: true, encoding: "utf8" })
      .filter((name) => !/^\.(git|wiggum)(\/|$)/.test(name))
      .map((name) => join(root, name)),
  );
  return paths.map((path) => (lstatSync(path).isFile() ? path + readFileSync(path, "latin1") : path)).join("\n");
}
