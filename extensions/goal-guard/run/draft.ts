// From the user's words to a sealed goal. The worker drafts; we validate, and send back what is wrong.

import { orNothing, UserError } from "../errors.ts";
import { readIfFile } from "../files.ts";
import { readEscalation, setAside, writeGoalFile } from "../folder/home/goal-file.ts";
import { observe } from "../folder/observe.ts";
import { parseGoal } from "../goal/file/parse.ts";
import type { Goal } from "../goal/goal.ts";
import { buildPathPolicy } from "../goal/path-policy.ts";
import { isStub, sealDraft, sealRequestOnly } from "../goal/seal.ts";
import { listServiceCommands } from "../goal/services.ts";
import { readRequestTemplate } from "../goal/templates.ts";
import { listMetricCommands } from "../metric/sample.ts";
import { goalFile } from "../paths.ts";
import { pathsOf } from "../snapshots/snapshots.ts";
import { decodeText } from "../text/decode.ts";
import { formatList, printable, texts } from "../text/format.ts";
import { prompt } from "../text/prompts.ts";
import { mask } from "../text/secrets.ts";
import { findDanger } from "../verify/probes.ts";
import type { Context } from "./context.ts";
import { followDryRun } from "./dry-run.ts";
import { buildWorkerEscalation } from "./reasons.ts";
import { seal } from "./seal.ts";
import type { Notes } from "./worker/notes.ts";

export interface Drafting {
  /** Seals what the worker has left in goal.md, if it can be. If not, the worker will hear why. */
  sealIfDrafted(): Promise<void>;
  /** A worker that has stopped twice with no valid draft gets the user's words alone. */
  sealAtStop(): Promise<void>;
}

export function createDrafting(context: Context, notes: Notes): Drafting {
  const { state, folder, observer, control } = context;
  const { cwd } = folder;
  const { request } = state.started;
  /** The draft that was last sent back, with its tree. It would fail in the same way again. */
  let refused = "";
  const confirmed = new Set<string>();
  let stops = 0;
  let hasDrafted = false;

  async function sealAs(goal: Goal, by: "draft" | "request"): Promise<void> {
    await seal(context, goal, { by }, { isWorkerNext: !request.plan, onPutBack: notes.putBack });
    followDryRun(context, notes);
    notes.set("draft");
    const reason = "The plan is in .wiggum/goal.md. Read it, change it if you like, and run it with /goal start.";
    if (request.plan) control.halt({ outcome: "paused", reason, planned: true });
  }

  async function sealIfDrafted(): Promise<void> {
    const draft = readIfFile(goalFile(cwd));
    if (state.goal || !draft || orNothing(() => isStub(decodeText(draft)))) return;
    if (state.writing) await observe(context);
    if (refused === `${state.trees.now} ${draft}`) return;
    try {
      const goal = sealDraft(draft, request);
      await refuseProtectedOutOfScope(context, goal);
      await vetCommands(context, parseGoal(draft), confirmed);
      await sealAs(goal, "draft");
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      hasDrafted = true;
      refused = `${state.trees.now} ${draft}`;
      const body = mask(error.message);
      notes.set("draft", prompt("draft#invalid", { error: body }));
      observer.show({ tone: "info", title: "The draft goes back to the worker", body, folded: true });
    }
    observer.enter(state.goal ? "working" : "drafting");
  }

  async function sealAtStop(): Promise<void> {
    const escalation = readEscalation(cwd);
    if (escalation !== undefined) throw control.halt(buildWorkerEscalation(escalation));
    await observe(context);
    // What made it fail may lie outside the tree, so each stop earns the same draft another try.
    refused = "";
    await sealIfDrafted();
    if (state.goal || ++stops < 2) return;
    const goal = sealRequestOnly(request);
    const saved = hasDrafted ? setAside(cwd, goalFile(cwd)) : undefined;
    writeGoalFile(cwd, goal.text);
    const title = "The worker made no valid draft, so the goal is your own words and flags alone.";
    observer.warn(title, saved && `Its last draft is in ${saved}`);
    await sealAs(goal, "request");
  }

  return { sealIfDrafted, sealAtStop };
}

/** A protected file that is made while drafting is exempt from scope, but not from a scope that a template fixes. */
async function refuseProtectedOutOfScope({ state, snapshots }: Context, goal: Goal): Promise<void> {
  if (!readRequestTemplate(state.started.request)?.scope.length) return;
  const { lists, inScope } = buildPathPolicy(goal);
  const changes = await snapshots.changes(state.trees.reference, state.trees.now);
  const paths = pathsOf(changes.filter(({ path, before }) => !before && lists(path) && !inScope(path)));
  if (paths.length > 0)
    throw new UserError(prompt("template#smuggled", { scope: formatList(goal.scope), paths: formatList(paths) }));
}

const UNCONFIRMED =
  "The draft's commands were not confirmed, and none of them has run. Read .wiggum/goal.md, and run it with /goal start.";

/** The user's own commands, and their template's, are the user's business. `confirmed` gains those that they allow. */
export async function vetCommands(context: Context, draft: Goal, confirmed: Set<string>): Promise<void> {
  const { state, settings, observer, control } = context;
  const { checks, metric } = state.started.request;

  const all = [
    ...draft.checks.map(({ run }) => run),
    ...texts([draft.setup]),
    ...listMetricCommands(draft.metrics),
    ...listServiceCommands(draft),
  ];
  const drafted = all.filter((command) => !checks.includes(command) && command !== metric?.run);
  for (const command of drafted) {
    const why = findDanger(context, command);
    if (why) throw new UserError(prompt("draft#dangerous", { run: command, why }));
    const refused = state.blocked.find((blocked) =>
      normalizeCommand(mask(command)).includes(normalizeCommand(blocked)),
    );
    if (refused) throw new UserError(prompt("draft#blocked", { run: command, refused }));
  }
  // A variable such as NODE_OPTIONS can run code too.
  const open = [...drafted, ...(draft.env ?? [])].filter(
    (command) => settings.confirmsCommands && !confirmed.has(command),
  );
  if (open.length === 0) return;
  const question = printable(`The draft would run these at every stop. Allow them?\n${open.join("\n")}`);
  if (!(await observer.confirm(question, control.signal)))
    throw control.halt({ outcome: "paused", reason: UNCONFIRMED });
  for (const command of open) confirmed.add(command);
}

const normalizeCommand = (command: string): string => ` ${command.replace(/[\s;&|()'"]+/g, " ").trim()} `;
