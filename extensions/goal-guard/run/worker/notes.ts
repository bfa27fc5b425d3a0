import { wordLaterWords } from "../../judge/question.ts";
import { isWorkersDraft, wordAddition } from "../../ledger/state.ts";
import { formatList, paragraphs } from "../../text/format.ts";
import { prompt } from "../../text/prompts.ts";
import type { Context } from "../context.ts";
import { wordBackground, wordBriefing, wordMilestone } from "./directive.ts";
import { wordEarlierRuns } from "./memory.ts";

export type Briefing = "sealed" | "amended" | "again" | "none";

export interface Notes {
  /** A later note on a topic replaces the earlier. With no text, it is withdrawn. */
  set(topic: string, text?: string): void;
  putBack(paths: string[]): void;
  /** The worker's context may have lost the goal. */
  briefAgain(): void;
  take(): string;
}

export function createNotes({ state, folder }: Context, briefing: Briefing): Notes {
  const notes = new Map<string, string | undefined>();
  const toldFlaky = new Set(state.flaky);
  let toldEdit = state.editedTo;
  let toldMilestone = "";
  let toldAdditions = state.additions.length;
  let due = briefing === "none" ? undefined : briefing;
  if (!state.goal) due = "sealed";
  // A template adds to the draft, so the worker must be shown the result.
  let remembersDraft = !state.goal && !state.started.request.template;
  if (state.started.earlierGoals && due !== "again") notes.set("setting", wordBackground(state.started, state.assumed));
  return {
    set: (topic, text) => void notes.set(topic, text),
    putBack: (paths) => void notes.set("put-back", prompt("worker#put-back", { paths: formatList(paths) })),
    briefAgain() {
      due ??= "again";
      remembersDraft = false;
    },
    take() {
      const flaky = [...state.flaky].filter((id) => !toldFlaky.has(id));
      const added = state.additions.slice(toldAdditions);
      const unheard = added.filter(({ by }) => by === "amend").map(wordAddition);
      const milestone = wordMilestone(state);
      const hasDrafted = remembersDraft && state.seals.length === 1 && state.seals[0]?.by === "draft";
      const text = paragraphs([
        ...notes.values(),
        state.goal && due ? wordBriefing(state, due, hasDrafted) : wordLaterWords(unheard, "later-for-worker"),
        state.goal && due && wordEarlierRuns(folder.cwd, state),
        (due || milestone !== toldMilestone) && milestone,
        state.goal && added.length > unheard.length && isWorkersDraft(state) && prompt("background#heard"),
        state.editedTo !== undefined && state.editedTo !== toldEdit && prompt("worker#goal-edited"),
        ...flaky.map((id) => prompt("worker#flaky", { id })),
      ]);
      notes.clear();
      for (const id of flaky) toldFlaky.add(id);
      toldEdit = state.editedTo;
      toldAdditions = state.additions.length;
      toldMilestone = milestone;
      if (state.goal) due = undefined;
      return text;
    },
  };
}
