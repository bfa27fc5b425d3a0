// The words that the judge gets. What stays the same through a run comes first, so that provider caches hit.
// The sections on the request's background also go to a worker that was not there to hear it.

import { orNothing } from "../errors.ts";
import { COMMITS } from "../evidence/commits.ts";
import { readGoalSettings } from "../goal/file/front-matter.ts";
import { rewrite } from "../goal/file/rewrite.ts";
import type { Gate } from "../goal/gate.ts";
import type { Background, Goal, NamedFile } from "../goal/goal.ts";
import { clipFiles } from "../goal/request/named-files.ts";
import { asData } from "../text/escape.ts";
import { bullets, formatList, joined, oneLine, paragraphs, texts } from "../text/format.ts";
import { prompt } from "../text/prompts.ts";
import { mask } from "../text/secrets.ts";
import { PROBE_LIMITS } from "./probe.ts";

/** Each part is a section of prompts/judge-question.md, and is left out when empty. */
export interface Question {
  goal: Goal;
  /** Sections on what the request points to, and on what the user has said since. */
  background: string[];
  /** The repo's AGENTS.md as it stood at the start. */
  rules: string;
  directives: string[];
  pack: string;
  /** Check and metric results, each under its id. */
  results: string[];
  /** Facts found by code: the user's changes, exceptions, flaky checks. */
  facts: string[];
  /** Tamper signals. They come last of the evidence, where a judge is least likely to pass over them. */
  signals: string[];
  attempts: string[];
  /** The worker's last words. They are shown only where they can argue for nothing but BLOCKED. */
  claim: string;
  /** What to decide. */
  task: string;
}

export function systemPrompt(rubric: string | undefined): string {
  return `${rubric ?? prompt("judge")}\n\n${prompt("judge-contract")}`;
}

export function wordQuestion(question: Question): string {
  const { goal } = question;
  const part = (name: string, body: string): string[] =>
    body ? [prompt(`judge-question#${name}`, { body: asData(body) })] : [];
  // For a hand-written file, this may be all of its body.
  const request = goal.judged.find(({ id }) => id === "request")?.text ?? goal.request;
  // While a milestone is judged the request is not ruled on, and stays in the goal's text.
  const isRuledOn = goal.judged.some(({ id }) => id === "request");
  const criteria = goal.judged.map(({ id, text }) => `[${id}] ${text}`).join("\n");
  const parts = [
    prompt("judge-question#criteria", { criteria }),
    ...(isRuledOn && request.includes("\n\n") ? [prompt("judge-question#document")] : []),
    ...part("goal", (isRuledOn && orNothing(() => withoutRequest(goal.text, request))) || goal.text),
    ...texts(question.background),
    ...part("rules", question.rules),
    ...part("directives", bullets(question.directives)),
    ...part("pack", question.pack),
    ...part("results", question.results.join("\n\n")),
    ...part("attempts", question.attempts.join("\n")),
    ...part("facts", bullets(question.facts)),
    ...part("signals", bullets(question.signals)),
    ...part("claim", question.claim),
    question.task,
  ];
  return parts.map(mask).join("\n\n");
}

/** The criteria have given the request already. */
function withoutRequest(text: string, request: string): string {
  if (readGoalSettings(text).request?.trim()) return rewrite(text, (document) => document.delete("request"));
  const at = text.lastIndexOf(request);
  return at < 0 ? text : text.slice(0, at) + prompt("judge-question#as-request") + text.slice(at + request.length);
}

interface Abilities {
  canRun: boolean;
  takesImages: boolean;
}

/** The usual task. It spells out the whole answer, because a small model keeps to a form only when it can copy one. */
export function wordVerdictTask({ judged }: Goal, signals: string[], { canRun, takesImages }: Abilities): string {
  const looking = joined([prompt("images#task"), canRun && prompt("images#task-probe")], " ");
  const mood = signals.length ? "warned" : "plain";
  return prompt("judge-question#task-verdict", {
    focus: paragraphs([
      prompt(`judge-question#focus-${mood}`),
      canRun && prompt("probes#task", PROBE_LIMITS),
      takesImages ? looking : prompt("images#task-blind"),
    ]),
    probes: canRun ? `, ${prompt("probes#form")}` : "",
    rationale: prompt(`judge-question#rationale-${mood}`),
    ids: judged.map(({ id }) => id).join(", "),
    rulings: judged.map(({ id }) => prompt("judge-question#ruling", { id })).join(", "),
  });
}

export function wordGate({ description }: Gate): string {
  const told = description
    ? prompt("judge-gate#description", { body: asData(description) })
    : prompt("judge-gate#no-description");
  return prompt("judge-gate#branch", { id: COMMITS, description: told });
}

export function wordTalk(background: Background | undefined): string {
  const lines = background?.talk.map(({ by, text }) => `${by}: ${text}`) ?? [];
  return lines.length ? prompt("background#talk", { body: asData(paragraphs(lines)) }) : "";
}

export function wordPreviousRun(background: Background | undefined): string {
  if (!background?.previous) return "";
  const { request, outcome, paths, remarks } = background.previous;
  const run = prompt("background#previous-run", { request, outcome, paths: formatList(paths) || "nothing" });
  return prompt("background#previous", { body: asData(joined([run, bullets(remarks)])) });
}

export function wordAssumed(assumed: { question: string; answer: string }[]): string {
  const lines = assumed.map(({ question, answer }) => `${question} ${answer}`);
  return lines.length ? prompt("background#assumed", { body: asData(bullets(lines)) }) : "";
}

export function wordNamedFiles(files: NamedFile[], maxChars: number): string {
  const section = ({ path, text }: NamedFile): string =>
    prompt("background#file", { path: oneLine(path, 300), body: asData(text) });
  return paragraphs(clipFiles(files, maxChars).map(section));
}

/** Not as data: unlike all else that the judge is shown, these words are to be obeyed. */
export function wordLaterWords(words: string[], section: "later" | "later-for-worker"): string {
  const body = bullets(words.map((text) => text.trim().replaceAll("\n", "\n  ")));
  return words.length ? prompt(`background#${section}`, { body }) : "";
}
