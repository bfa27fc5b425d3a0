// The public API. Every export here is a promise for good: see docs/reference/scripting.md.

export type { CheckJson as Verification } from "./commands/check.ts";
export {
  GoalGuardError,
  listGoals,
  openRun,
  type Run,
  type RunGoalOptions,
  runGoal,
  type VerifyOptions,
  verify,
} from "./hosts/api/calls.ts";
export type { JudgeFunction, WorkerFunction } from "./hosts/api/models.ts";
export type { LedgerEvent } from "./ledger/events.ts";
export type { StatusJson as Status } from "./report/status.ts";
