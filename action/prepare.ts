// The step before any of the project's code runs. It refuses a job in which that code could reach a secret.

import { appendFileSync, mkdirSync } from "node:fs";
import { UserError } from "../extensions/goal-guard/errors.ts";
import { readSettings } from "../extensions/goal-guard/settings.ts";
import { decideFencing } from "../extensions/goal-guard/sites/fence/grants.ts";
import { userGit } from "../extensions/goal-guard/snapshots/git.ts";
import { prepareGate } from "./gate.ts";
import { inOwnFolder, readInput, readVariable } from "./github.ts";
import { nameGoal } from "./goal.ts";

export async function prepare(): Promise<number> {
  const mode = readInput("mode");
  if (!["gate", "goal", "publish"].includes(mode)) throw new UserError("`mode` is gate, goal or publish.");
  if (readVariable("GITHUB_EVENT_NAME") === "pull_request_target")
    throw new UserError(
      "pull_request_target gives your secrets to a job that runs a stranger's code. Use pull_request.",
    );
  mkdirSync(inOwnFolder("result"), { recursive: true });
  if (mode !== "gate") appendFileSync(readVariable("GITHUB_OUTPUT"), `name=${nameGoal()}\n`);
  if (mode !== "publish") await Promise.all([refuseStoredToken(), requireFence()]);
  if (mode === "gate") await prepareGate();
  return 0;
}

async function refuseStoredToken(): Promise<void> {
  const listing = ["config", "--name-only", "--get-regexp", String.raw`^(http\..*extraheader|core\.sshcommand)$`];
  if (await userGit(process.cwd()).text(listing, { allow: [1] }))
    throw new UserError(
      "git has stored a credential that the project's code could read. Give actions/checkout `persist-credentials: false`.",
    );
}

/** With no fence the project's code could write the runner's files. Under Landlock it could read the keys in /proc. */
async function requireFence(): Promise<void> {
  const fencing = await decideFencing(readSettings(process.env, process.cwd()), {});
  const { method, cure = "Run it on Linux, with no `fence` in WIGGUM_DISABLE." } = fencing;
  if (method !== "namespaces") throw new UserError(`The action needs the fence, with bubblewrap. ${cure}`);
}
