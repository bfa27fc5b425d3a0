// The steps of action.yml. Node runs this as it is, with the step's name as its argument.

import { explainError, UserError } from "../extensions/goal-guard/errors.ts";
import { runGate } from "./gate.ts";
import { publishGoal, runGoal } from "./goal.ts";
import { prepare } from "./prepare.ts";
import { runSetup } from "./project.ts";

/** Each resolves to the step's exit code. */
const STEPS: Record<string, () => Promise<number>> = {
  prepare,
  setup: runSetup,
  gate: runGate,
  goal: runGoal,
  publish: publishGoal,
};

try {
  const step = STEPS[process.argv[2] ?? ""];
  if (!step) throw new UserError(`Name one step: ${Object.keys(STEPS).join(", ")}.`);
  process.exitCode = await step();
} catch (error) {
  // The runner reads one line as one command.
  console.log(`::error::${explainError(error).replace(/[%\r\n]/g, encodeURIComponent)}`);
  process.exitCode = 1;
}
