// `amend`, `edit` and `reload`: later words for the request, or a new version of the sealed goal.

import { z } from "zod";
import { UserError } from "../errors.ts";
import { readIfFile } from "../files.ts";
import { holdsGoal, saveText } from "../folder/home/goal-file.ts";
import type { RunState } from "../ledger/state.ts";
import { goalFile } from "../paths.ts";
import { statusJson } from "../report/status.ts";
import { findUnfinishedRun, withReopenedRun } from "../run/resume.ts";
import { addToRequest, MOST_ADDED_CHARS } from "../run/start.ts";
import { command, type Reply, RUN } from "./command.ts";
import { adoptGoalText, requireLatest, requireSealedGoal } from "./runs.ts";
import { createRecordPorts } from "./session.ts";
import { amendTicket } from "./tickets/steer.ts";

const NOTHING_TO_AMEND =
  'No goal is running or halted, so there is nothing to amend. /goal "…" starts one, which is told what the last one did.';

export const amend = command({
  name: "amend",
  description: "Add to the request; later words win",
  needsPi: true,
  positional: { text: z.string() },
  flags: { run: RUN },
  takesText: true,
  onTicket: async (ticket, { text }) => amendTicket(ticket, requireShortEnough(text)),

  async run({ text, run }, { session, host }) {
    requireLatest(host.cwd, run);
    requireShortEnough(text);
    const added = (state: RunState, body: string): Reply => ({
      card: { tone: "good", title: "Added to the request.", body },
      json: statusJson(state, false),
    });
    const { active } = session;
    if (active?.context && active.isDriven && !active.context.control.ending) {
      addToRequest(active.context, "amend", text);
      const body = "The worker hears it before its next step, and the judge will hold the work to it.";
      return added(active.context.state, body);
    }
    await active?.over;
    if (!findUnfinishedRun(host.cwd)) throw new UserError(NOTHING_TO_AMEND);
    const ports = createRecordPorts(host, host.cwd);
    const state = await session.occupy(() =>
      withReopenedRun(ports, (context) => {
        addToRequest(context, "amend", text);
        return context.state;
      }),
    );
    return added(state, state.sent ? "Your agent hears it at its next stop." : "/goal resume goes on with it.");
  },
});

export function requireShortEnough(text: string): string {
  if (text.length <= MOST_ADDED_CHARS) return text;
  throw new UserError(`That is over ${MOST_ADDED_CHARS} characters. Put it in a file, and name the file with @.`);
}

export const edit = command({
  name: "edit",
  description: "Amend the sealed goal in the editor",

  async run(_, caller) {
    const { host } = caller;
    const { text } = requireSealedGoal(caller);
    if (!host.edit) throw new UserError("There is no editor here. Edit .wiggum/goal.md, then run /goal reload.");
    const edited = await host.edit("Amend the goal", text);
    if (edited === undefined || edited.trim() === text.trim())
      return { card: { tone: "info", title: "The goal is unchanged." } };
    const source = `${edited.trimEnd()}\n`;
    let isHandled = false;
    return adoptGoalText(source, caller, () => (isHandled = true)).finally(() => {
      if (isHandled) return;
      // The editor's text exists nowhere else.
      const title = `The goal is not amended. Your text is in ${saveText(host.cwd, "amendment.md", source)}`;
      host.observer.show({ tone: "warning", title });
    });
  },
});

export const reload = command({
  name: "reload",
  description: "Adopt the goal file on disk",
  needsPi: true,

  async run(_, caller) {
    const { cwd } = caller.host;
    if (!holdsGoal(cwd, requireSealedGoal(caller))) return adoptGoalText(readIfFile(goalFile(cwd)) ?? "", caller);
    return { card: { tone: "info", title: ".wiggum/goal.md already is the sealed goal." } };
  },
});
