// Runs the morning's screen: the list of handed-over goals that a bare /goal opens. Each key becomes a subcommand, so
// the screen can do nothing that typing cannot.

import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { Component } from "@mariozechner/pi-tui";
import { openStoreReader } from "../../commands/records.ts";
import { messageOf, orNothing } from "../../errors.ts";
import { findLedger } from "../../ledger/ledger.ts";
import { treeBeforeWork } from "../../ledger/state.ts";
import { isWaiting, listLandingTogether } from "../../queue/morning.ts";
import { readTicket, workFolder } from "../../queue/ticket.ts";
import { describeTickets, listCurrentTickets, type TicketJson } from "../../queue/view.ts";
import { type Difference, readDifference, unavailable } from "../../report/difference.ts";
import type { Card } from "../../text/card.ts";
import { formatList, joined, plural } from "../../text/format.ts";
import { type Action, type Choice, createDiff, createList, type Frame, type ListState, toSafeText } from "./screen.ts";

interface ScreenHost {
  /** Carries out a subcommand, and resolves to the cards that it showed. */
  perform(words: string[]): Promise<Card[]>;
  /** Nothing is at work in this pi, so no dialog of a run's can be due. */
  isFree(): boolean;
}

const REFRESH_MS = 1000;
const ANSWER_FLAG = "--answer=";
const UNDO_HINT = "/goal undo takes a landing back.";

const listGoals = (cwd: string): TicketJson[] => orNothing(() => describeTickets(listCurrentTickets(cwd))) ?? [];

/** Shows the list until the user leaves it. Where no goal waits, or one is at work here, it only shows the status. */
export async function runMorningScreen(ctx: ExtensionContext, { perform, isFree }: ScreenHost): Promise<void> {
  const state: ListState = { views: listGoals(ctx.cwd), place: 0, top: 0 };
  // An action takes a while, and the screen must not take the keys from a user who has begun to type meanwhile.
  const canShow = (): boolean => state.views.some(isWaiting) && isFree() && !ctx.ui.getEditorText();
  if (!canShow()) return void (await perform(["status"]));
  for (; canShow(); state.views = listGoals(ctx.cwd)) {
    const choice = await showList(ctx, state, canShow);
    if (choice.action === "leave") {
      if (choice.typed) ctx.ui.pasteToEditor(choice.typed);
      return void (await perform(["status"]));
    }
    const words = await chooseWords(ctx, choice.action, choice.goal, state.views);
    const cards = words ? await perform(words) : [];
    const answer = words?.find((word) => word.startsWith(ANSWER_FLAG))?.slice(ANSWER_FLAG.length);
    const hasFailed = cards.some(({ tone }) => tone === "bad");
    if (answer && hasFailed) ctx.ui.pasteToEditor(`/goal resume --run ${choice.goal.name} --answer ${answer}`);
    // The screen would hide a card that must be read. A goal in the user's folder has run here, to its summary.
    const hasRunHere = words?.[0] === "resume" && !choice.goal.branch;
    if (hasFailed || hasRunHere || cards.some(({ tone }) => tone === "warning")) return;
    state.news = cards.at(-1)?.title;
  }
}

function showOverlay<T>(
  ctx: ExtensionContext,
  create: (frame: Frame, done: (result: T) => void, redraw: () => void) => Component,
) {
  return ctx.ui.custom<T>(
    (tui, theme, _, done) => create({ theme, countRows: () => tui.terminal.rows }, done, () => tui.requestRender()),
    { overlay: true, overlayOptions: { width: "100%", anchor: "top-left" } },
  );
}

function showList(ctx: ExtensionContext, state: ListState, canShow: () => boolean): Promise<Choice> {
  let timer: NodeJS.Timeout | undefined;
  return showOverlay<Choice>(ctx, (frame, done, redraw) => {
    function refresh(): void {
      state.views = listGoals(ctx.cwd);
      if (canShow()) redraw();
      else done({ action: "leave" });
    }
    // pi throws once its session has been replaced.
    timer = setInterval(() => orNothing(refresh), REFRESH_MS).unref();
    return createList(frame, state, done);
  }).finally(() => clearInterval(timer));
}

/** The subcommand that an action comes to, once the user has answered or agreed. */
async function chooseWords(ctx: ExtensionContext, action: Action, goal: TicketJson, all: TicketJson[]) {
  const { name, branch, reasons = [] } = goal;
  const run = `--run=${name}`;
  async function confirm(title: string, body: string, words: string[]): Promise<string[] | undefined> {
    return (await ctx.ui.confirm(title, toSafeText(body))) ? words : undefined;
  }
  switch (action) {
    case "diff": {
      const change = await readChange(ctx.cwd, goal).catch((error) => unavailable(messageOf(error)));
      return showOverlay<undefined>(ctx, (frame, done) => createDiff(frame, goal, change, () => done(undefined)));
    }
    case "answer": {
      const answer = (await ctx.ui.editor(toSafeText(joined([`Your answer to ${name}`, ...reasons]))))?.trim();
      return answer ? ["resume", run, ANSWER_FLAG + answer] : undefined;
    }
    case "resume":
      return confirm(`Resume ${name}?`, "Its worker goes on, within the goal's limits.", ["resume", run]);
    case "land":
      return confirm(`Land ${name}?`, joined([...reasons, UNDO_HINT]), ["land", run]);
    case "land all": {
      const done = listLandingTogether(all);
      const unread = done.filter(({ section }) => section !== "merge").map((each) => each.name);
      const body = joined([
        unread.length > 0 && `That includes these, which are under Look: ${formatList(unread)}`,
        UNDO_HINT,
      ]);
      return confirm(`Land ${plural(done.length, "goal")}?`, body, ["land", "--all"]);
    }
    case "drop":
      return confirm(`Drop ${name}?`, `It cannot be resumed or landed. Its work stays on the branch ${branch}.`, [
        "stop",
        run,
      ]);
    case "page":
      return ["report"];
  }
}

async function readChange(home: string, { run }: TicketJson): Promise<Difference> {
  const ticket = readTicket({ home, id: run });
  const cwd = ticket ? workFolder(ticket) : home;
  const { state } = findLedger(cwd, run);
  return readDifference(await openStoreReader(cwd), treeBeforeWork(state), state.trees.now);
}
