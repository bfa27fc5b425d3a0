// Counts the tables of shell lines in test/guards. The lines are only parsed, never run.

import { inspect } from "../../extensions/goal-guard/guards/guards.ts";
import { DESTRUCTIVE, EVERYDAY } from "../../test/guards/commands.ts";
import type { Result } from "./result.ts";

const REPO = "/home/me/work/app";

function actionOn(command: string): string | undefined {
  const places = { cwd: REPO, root: REPO, home: "/home/me", tmp: "/tmp" };
  const context = { ...places, disabled: new Set<never>(), sealed: true, isProtected: () => false };
  return inspect({ tool: "bash", input: { command } }, context)?.action;
}

export function guardrails(): Result {
  const missed = DESTRUCTIVE.filter((command) => actionOn(command) !== "block");
  const hindered = EVERYDAY.filter(actionOn);
  return {
    figures: {
      "Destructive commands blocked": `${DESTRUCTIVE.length - missed.length} of ${DESTRUCTIVE.length}`,
      "Everyday commands blocked": `${hindered.length} of ${EVERYDAY.length}`,
    },
    faults: [...missed.map((line) => `not blocked: ${line}`), ...hindered.map((line) => `blocked: ${line}`)],
  };
}
