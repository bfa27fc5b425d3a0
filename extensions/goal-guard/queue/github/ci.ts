// How CI stands on a commit, by GitHub's check runs and by its older commit statuses.

import { z } from "zod";
import { excerpt } from "../../process/excerpt.ts";
import { asData } from "../../text/escape.ts";
import { oneLine, paragraphs } from "../../text/format.ts";
import { prompt } from "../../text/prompts.ts";
import { mask } from "../../text/secrets.ts";
import { ignoreRefusal, listPages, readLog } from "./gh.ts";
import type { Repo } from "./record.ts";

export interface CiJob {
  name: string;
  /** `void`: it was cancelled or awaits somebody's approval, which no change to the code can mend. */
  state: "green" | "red" | "pending" | "void";
  summary: string;
  /** Only GitHub Actions has logs to give. */
  log?: string;
}

const STATES: Record<string, CiJob["state"]> = {
  ...{ success: "green", neutral: "green", skipped: "green", pending: "pending" },
  ...{ failure: "red", error: "red", timed_out: "red" },
};

const CheckRun = z.object({
  id: z.number(),
  name: z.string(),
  head_sha: z.string(),
  conclusion: z.string().nullable(),
  check_suite: z.object({ id: z.number() }).nullable(),
  app: z.object({ slug: z.string().optional() }).nullable(),
  output: z.object({ title: z.string().nullable(), summary: z.string().nullable(), text: z.string().nullable() }),
});
type CheckRun = z.infer<typeof CheckRun>;

const toJob = ({ id, name, conclusion, app, output }: CheckRun): CiJob => ({
  name,
  state: STATES[conclusion ?? "pending"] ?? "void",
  summary: paragraphs([output.title, output.summary, output.text]),
  log: app?.slug === "github-actions" ? `/actions/jobs/${id}/logs` : undefined,
});

const WorkflowRun = z.object({
  id: z.number(),
  workflow_id: z.number(),
  event: z.string(),
  head_branch: z.string().nullable(),
  check_suite_id: z.number().optional(),
});
/** Of the runs that have these in common, the newest counts. */
const TRIGGER = ["workflow_id", "event", "head_branch"] as const;

const Status = z.object({ context: z.string(), state: z.string(), description: z.string().nullable() }).transform(
  ({ context, state, description }): CiJob => ({
    name: context,
    state: STATES[state] ?? "void",
    summary: description ?? "",
  }),
);

const CheckRuns = z.object({ check_runs: CheckRun.array() }).transform((page) => page.check_runs);
const Statuses = z.object({ statuses: Status.array() }).transform((page) => page.statuses);
const WorkflowRuns = z.object({ workflow_runs: WorkflowRun.array() }).transform((page) => page.workflow_runs);

export async function listJobs(repo: Repo, ref: string): Promise<CiJob[]> {
  const path = `/commits/${encodeURIComponent(ref)}`;
  const checks = await dropSuperseded(repo, await listPages(repo, `${path}/check-runs`, CheckRuns));
  return [...checks.map(toJob), ...(await listPages(repo, `${path}/status`, Statuses))];
}

/**
 * A workflow may run again on one commit, as when the description is edited, and GitHub then lists the jobs of both runs.
 * Names do not tell which they are, since two workflows may each have a job `test`.
 */
async function dropSuperseded(repo: Repo, checks: CheckRun[]): Promise<CheckRun[]> {
  // A later run may skip a job, which says nothing against the earlier result.
  const listRivals = ({ id, name }: CheckRun): CheckRun[] =>
    checks.filter((other) => other.name === name && other.id !== id && other.conclusion !== "skipped");
  const { head_sha } = checks.find((check) => listRivals(check).length > 0) ?? {};
  const runs = head_sha ? await listPages(repo, "/actions/runs", WorkflowRuns, { head_sha }).catch(ignoreRefusal) : [];
  const findRun = ({ check_suite }: CheckRun) => runs?.find((run) => run.check_suite_id === check_suite?.id);
  return checks.filter((check) => {
    const own = findRun(check);
    const repeats = (run: typeof own): boolean =>
      !!run && !!own && run.id > own.id && TRIGGER.every((field) => run[field] === own[field]);
    return !listRivals(check).map(findRun).some(repeats);
  });
}

/** CI tries a pull request merged with the base as that was then, so both its old commit and its present one count. */
export async function listRedOnBase(repo: Repo, base: { sha: string; ref: string }): Promise<string[]> {
  const jobs = [...(await listJobs(repo, base.sha)), ...(await listJobs(repo, `heads/${base.ref}`))];
  return jobs.filter(({ state }) => state === "red").map(({ name }) => name);
}

/** The jobs of a matrix mostly fail alike. */
const MOST = { logs: 3, logChars: 6000, readChars: 2_000_000 };
const TIMESTAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/gm;

/** What the worker and the judge are told. */
export async function describeFailures(repo: Repo, commit: string, jobs: CiJob[]): Promise<string> {
  const parts: string[] = [];
  for (const [at, { name, summary, log }] of jobs.entries()) {
    const isShown = at < MOST.logs;
    const text = isShown && log && (await readLog(repo, log).catch(ignoreRefusal));
    const shown = text ? cutAtLastError(text).slice(-MOST.readChars).replace(TIMESTAMP, "") : isShown ? summary : "";
    parts.push(`${oneLine(name, 200)}:\n${excerpt(mask(shown), MOST.logChars) || prompt("pull-request#no-log")}`);
  }
  return prompt("pull-request#red", { commit: commit.slice(0, 7), logs: asData(paragraphs(parts.slice(0, 30))) });
}

/** What follows is the runner's cleaning up. */
function cutAtLastError(log: string): string {
  const end = log.indexOf("\n", log.lastIndexOf("##[error]"));
  return log.includes("##[error]") && end > 0 ? log.slice(0, end) : log;
}
