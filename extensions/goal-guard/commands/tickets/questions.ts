// Asks the user, at hand-over, what only they can settle. That goes on beside their next command. The goal's run waits
// only while this process is at it, so no question can keep a goal from starting.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { explainError } from "../../errors.ts";
import { isHeld, markHeld } from "../../folder/home/lock.ts";
import type { Judge, Usage } from "../../judge/judge.ts";
import { wordNamedFiles, wordTalk } from "../../judge/question.ts";
import { listOrders, sendOrder } from "../../queue/mail.ts";
import * as queue from "../../queue/ticket.ts";
import type { Context } from "../../run/context.ts";
import { collectBackground } from "../../run/start.ts";
import { ignoreGitRefusal, userGit } from "../../snapshots/git.ts";
import { openReader } from "../../snapshots/reader.ts";
import { asData } from "../../text/escape.ts";
import { formatList, joined, oneLine, paragraphs } from "../../text/format.ts";
import { prompt } from "../../text/prompts.ts";
import { mask } from "../../text/secrets.ts";
import type { Host } from "../session.ts";

interface Question {
  question: string;
  /** What is taken if the user says nothing. */
  answer: string;
}

const MOST = { questions: 3, requests: 6, paths: 150, fileChars: 20_000, modelMs: 90_000, wholeMs: 10 * 60_000 };

const askingDir = (ticket: queue.Ticket): string => join(queue.ticketDir(ticket), "asking");

/**
 * Call before the tickets, which are one goal's, can start. Returns at once. A goal file is taken as thought through, and
 * gets no question.
 */
export function beginAsking(tickets: queue.Ticket[], root: string, judge: Judge | undefined, host: Host): void {
  const [first] = tickets;
  const { ask } = host;
  if (!first || first.goal || !judge || !ask) return;
  const release = markHeld(askingDir(first), process.pid);
  const title = `${first.name} goes on without questions`;
  findQuestions(first, root, judge)
    .then((questions) => putQuestions(questions, tickets, ask, host))
    .catch((error) => host.observer.show({ tone: "info", title, body: explainError(error), folded: true }))
    .finally(release)
    .catch(() => {});
}

/** Its user is still being asked, or has said something that its run has yet to take. */
export function hasMoreToHear(ticket: queue.Ticket): boolean {
  return isHeld(askingDir(ticket)) || listOrders(ticket).some(({ order }) => order?.do !== "charge");
}

/** Holds the run while its user is being asked. That time does not count against its limit. */
export async function awaitAnswers(ticket: queue.Ticket, { observer, control, clock }: Context): Promise<void> {
  const deadline = Date.now() + MOST.modelMs + MOST.wholeMs;
  await clock.without(async () => {
    while (isHeld(askingDir(ticket)) && !control.ending && Date.now() < deadline) {
      observer.enter("starting", "questions for you come first");
      await sleep(queue.POLL_MS);
    }
  });
}

/** The model reads the last commit, since the folder may be another run's just now. Without one it could only guess. */
async function findQuestions(ticket: queue.Ticket, root: string, judge: Judge): Promise<Question[]> {
  const { home, request, talk } = ticket;
  const args = ["rev-parse", "--path-format=absolute", "--git-common-dir", "HEAD^{tree}"];
  const [gitDir, tree] = (await userGit(root).text(args).catch(ignoreGitRefusal))?.split("\n") ?? [];
  if (!gitDir || !tree) return [];
  const location = { cwd: home, root, gitDir };
  const paths = (await openReader(location).list(tree)).sort((a, b) => a.split("/").length - b.split("/").length);
  const background = collectBackground(home, request.text, talk, undefined);
  const earlier = listEarlierRequests(ticket);
  const question = paragraphs([
    prompt("questions#request", { request: request.text }),
    earlier.length > 0 && prompt("questions#earlier", { body: asData(earlier.join("\n\n")) }),
    wordTalk(background),
    wordNamedFiles(background.files, MOST.fileChars),
    prompt("questions#files", { body: asData(formatList(paths, MOST.paths)) }),
  ]);
  let requests = 0;
  const charge = ({ tokens, cost, isOnPlan = false }: Usage): void =>
    sendOrder(ticket, { do: "charge", tokens, cost, subscription: judge.subscription || isOnPlan });
  const asked = {
    ...{ location, from: tree, to: tree, question: mask(question) },
    systemPrompt: prompt("questions#system", { most: MOST.questions }),
    readImage: async () => [{ text: prompt("questions#no-images") }],
    onShown() {},
    mayGoOn: () => ++requests < MOST.requests,
  };
  const reply = await judge.ask(asked, charge, AbortSignal.timeout(MOST.modelMs)).finally(() => judge.close());
  if ("fault" in reply) throw new Error(`${judge.name} failed: ${reply.message}`);
  const lines = "verdict" in reply ? (reply.verdict.assumptions ?? []) : [];
  return lines.flatMap(readQuestion).slice(0, MOST.questions);
}

function listEarlierRequests(ticket: queue.Ticket): string[] {
  return queue.listBuiltOn(ticket).flatMap((each) => [...listEarlierRequests(each), each.request.text || each.title]);
}

function readQuestion(line: string): Question[] {
  const [, question, answer] = /^(.+?[?？؟]) *=> *(\S.*)$/s.exec(line) ?? /^(.+?) => (\S.*)$/s.exec(line) ?? [];
  return question && answer ? [{ question: oneLine(mask(question), 300), answer: oneLine(mask(answer), 200) }] : [];
}

async function putQuestions(
  questions: Question[],
  tickets: queue.Ticket[],
  ask: NonNullable<Host["ask"]>,
  { observer }: Host,
): Promise<void> {
  const signal = AbortSignal.timeout(MOST.wholeMs);
  const name = tickets[0]?.name;
  const findOpen = (): queue.Ticket[] => tickets.filter((each) => !queue.isClosed(queue.rereadTicket(each)));
  // The defaults go first, since the user may close pi on a question.
  for (const ticket of findOpen()) for (const each of questions) sendOrder(ticket, { do: "assume", ...each });
  const lines: string[] = [];
  let isListening = true;
  for (const [at, { question, answer }] of questions.entries()) {
    if (findOpen().length === 0) return;
    const count = questions.length > 1 ? ` (${at + 1} of ${questions.length})` : "";
    const title = `${name} asks${count}: ${question}\nEnter takes: ${answer}`;
    const said: string | undefined = isListening ? await ask(title, signal) : undefined;
    isListening = said !== undefined;
    const text = said?.trim();
    if (text) for (const ticket of findOpen()) sendOrder(ticket, { do: "amend", text, question });
    lines.push(`${question} ${text ? `You said: ${text}` : `By default: ${answer}`}`);
  }
  const body = joined([...lines, `/goal amend --run ${name} TEXT changes that.`]);
  if (lines.length > 0) observer.show({ tone: "info", title: `${name} goes on with this`, body });
}
