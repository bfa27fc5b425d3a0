// The pi that both arms use: the newest line in this checkout that this Node runs, with the user's own models and keys.

import { tmpdir } from "node:os";
import { execa } from "execa";
import { lines } from "../../examples/scripted/pi.ts";
import { findModel } from "../../extensions/goal-guard/hosts/pi/judge/choose.ts";
import { createUnknownModelError } from "../../extensions/goal-guard/hosts/pi/judge/lineup.ts";
import type { JudgeModel } from "../../extensions/goal-guard/hosts/pi/judge/process.ts";

export const PI_BIN: string = lines().at(-1)?.cli ?? "";

const BARE = ["--no-session", "-ne", "-ns", "-np", "--no-themes", "-nc", "--offline"];

/** Everything that a pi with no extensions, skills or context files prints. */
export async function runPi(args: string[], input = ""): Promise<string> {
  return (await execa(process.execPath, [PI_BIN, ...BARE, ...args], { cwd: tmpdir(), input, all: true })).all;
}

export async function resolveModel(name: string): Promise<JudgeModel> {
  const rows = (await runPi(["--list-models"])).matchAll(/^(\S+) +(\S+) +([\d.]+)([KM]?) /gm);
  const offers = Array.from(rows, ([, provider = "", id = "", size, unit]) => {
    const contextWindow = Number(size) * (unit === "M" ? 1e6 : unit === "K" ? 1e3 : 1);
    return { provider, id, contextWindow, reasoning: false, cost: { output: 0 } };
  });
  const model = findModel(name, offers);
  if (!model) throw createUnknownModelError("--model", name, offers);
  return model;
}
