import { UserError } from "../errors.ts";
import { findFreshLanding, findLandingOf } from "../folder/landings.ts";
import { lookUpAttempt, type RunState } from "../ledger/state.ts";
import { AttemptsJson } from "../report/attempts.ts";
import { Restored, restoreFiles, undoRun } from "../run/restore.ts";
import type { Card } from "../text/card.ts";
import { formatList, oneLine } from "../text/format.ts";
import { ATTEMPT, type Caller, command, RUN } from "./command.ts";
import { listCard, replyWithAttempts, runExclusively } from "./records.ts";
import { undoLanding } from "./tickets/unland.ts";

export const restore = command({
  name: "restore",
  description: "Bring back an attempt's files; 0 undoes the run",
  positional: { attempt: ATTEMPT },
  flags: { run: RUN },
  json: { restore: AttemptsJson.extend({ restored: Restored }) },

  async run({ attempt, run }, caller) {
    requireIdle(caller);
    return runExclusively("restore", run, caller, async (context) => {
      const restored = await (attempt === 0 ? undoRun(context) : restoreFiles(context, attempt));
      const attempts = [lookUpAttempt(context.state, attempt) ?? []].flat();
      return replyWithAttempts(caller.host.cwd, context.ledger, attempts, buildRestoreCard(context.state, restored), {
        restored,
      });
    });
  },
});

export const undo = command({
  name: "undo",
  description: "Take back the run's change, or the last landing",
  flags: { run: RUN },

  async onLanded({ home, id, name }, caller) {
    const landing = findLandingOf(home, id);
    if (!landing)
      throw new UserError(`There is no record of what the landing of ${name} changed. Take it back with git.`);
    requireIdle(caller);
    return undoLanding(landing, caller);
  },

  async run({ run }, caller) {
    const landing = run === undefined ? findFreshLanding(caller.host.cwd) : undefined;
    if (!landing) return restore.run({ attempt: 0, run }, caller);
    requireIdle(caller);
    return undoLanding(landing, caller);
  },
});

function requireIdle({ session, host }: Caller): void {
  if (!session.active && !host.isIdle())
    throw new UserError("pi is still working, and may be editing these files. Wait for it, or press Esc.");
}

function buildRestoreCard(state: RunState, restored: Restored): Card {
  const { id, saved, paths, shared, copies, failedBuilds, resumable, ignored } = restored;
  const { files = [], edited = [], stash = [], history = [] } = ignored ?? {};
  const lost = [...(restored.lost ?? []), ...(ignored?.lost ?? [])];
  const isSave = state.saves.some((save) => save.id === id);
  const what = id === 0 ? "before the run" : isSave ? `in save ${id}` : `in attempt ${id}`;
  const lines = [
    paths.length > 0 && `Changed: ${formatList(paths)}`,
    files.length > 0 && `Ignored files that are back: ${formatList(files)}`,
    stash.length > 0 && `Stash entries that are back: ${formatList(stash, 5)}`,
    history.length > 0 && `Git history that is back: ${formatList(history, 5)}`,
    edited.length > 0 &&
      `You have changed these ignored files since the run did, so your edits stay: ${formatList(edited)}`,
    ignored?.saved && `The other versions of the ignored files are in ${ignored.saved}`,
    lost.length > 0 && `Not brought back, as no copy could be kept: ${formatList(lost)}`,
    copies && `You had changed these too: ${formatList(shared)}. Your versions are in ${copies}`,
    restored.protected.length > 0 &&
      `Left as sealed while the run can go on: ${formatList(restored.protected)}. After /goal stop they are restored too.`,
    ...failedBuilds.map(({ run, output }) => `The build failed: ${run}: ${oneLine(output, 300)}`),
    paths.length > 0 && state.commits.length > 0 && "The run's commits stay, so git shows this as a change.",
    saved !== undefined && `What was there is saved: /goal restore ${saved} brings it back.`,
    saved !== undefined && resumable && "/goal resume goes on from these files.",
  ];
  const hasMoved = saved !== undefined || files.length + stash.length + history.length + lost.length > 0;
  const title = `${hasMoved ? "Restored the files" : "The run's files already are"} as they were ${what}`;
  return listCard(title, lines, shared.length + failedBuilds.length + lost.length + edited.length ? "warning" : "good");
}
