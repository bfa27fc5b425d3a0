// Words the morning's list: what each handed-over goal wants of the user.
// The card, the screen in pi's terminal and the night's page all lay out these words.

import { sum } from "../collections.ts";
import type { Card } from "../text/card.ts";
import { duration, formatList, joined, money, oneLine, plural, texts } from "../text/format.ts";
import type { Section, TicketJson } from "./view.ts";

export const SECTIONS: Record<Section, { heading: string; mark: string; tally: string }> = {
  answer: { heading: "Answer", mark: "?", tally: "to answer" },
  look: { heading: "Look", mark: "!", tally: "to look at" },
  merge: { heading: "Merge", mark: "✓", tally: "to merge" },
};

export const isWaiting = ({ section }: TicketJson): boolean => section !== undefined;
export const canLand = ({ state, worktree, pullRequest }: TicketJson): boolean =>
  state === "done" && !!worktree && !pullRequest;

/** What `land --all` would take. It leaves a race alone until only its winner is left. */
export function listLandingTogether(views: TicketJson[]): TicketJson[] {
  const hasRival = ({ race, run }: TicketJson): boolean =>
    views.some(
      (other) => race && other.race === race && other.run !== run && !["lost", "stopped"].includes(other.state),
    );
  return views.filter((view) => canLand(view) && !hasRival(view));
}

/** The sections that have a goal, the most pressing first. */
export function sortIntoSections(views: TicketJson[]): [Section, TicketJson[]][] {
  return (Object.keys(SECTIONS) as Section[]).flatMap((section) => {
    const members = views.filter((view) => view.section === section);
    return members.length ? [[section, members]] : [];
  });
}

/** Such as "4 goals: 1 to answer, 2 to merge, 1 running". */
export function tallyGoals(views: TicketJson[]): string {
  const others = views.filter((view) => !isWaiting(view)).map(({ state }) => state);
  const counts = [
    ...sortIntoSections(views).map(([section, { length }]) => `${length} ${SECTIONS[section].tally}`),
    ...[...new Set(others)].map((state) => `${others.filter((other) => other === state).length} ${state}`),
  ];
  return `${plural(views.length, "goal")}: ${counts.join(", ")}`;
}

export const formatHeadline = (views: TicketJson[]): string =>
  `${tallyGoals(views)} · ${money(sum(views.map(({ cost }) => cost)))}`;

/** What stands under a waiting goal's name: `reasons` are never cut, and `facts` are worth a glance. */
export function explainGoal(view: TicketJson): { reasons: string[]; facts: string[] } {
  const { section, reasons = [], read = [], assumptions = [], paths, after = [], pullRequest, cost, time } = view;
  const change = paths.length ? formatList(paths, 3) : "no change";
  const base = after.length > 0 && `after ${formatList(after)}`;
  return {
    reasons: texts([...reasons, read.length > 0 && `Read: ${formatList(read, 5)}`]),
    facts: texts([
      ...assumptions,
      pullRequest && `Pull request: ${pullRequest}`,
      section !== "answer" && time > 0 && joined([change, base, `${money(cost)} in ${duration(time)}`], " · "),
    ]),
  };
}

/** For a goal that wants nothing of the user. */
export function formatStanding({ name, title, state, reason }: TicketJson): string {
  const standing = state === "done" ? "done, in your folder" : state;
  return joined([name, standing, ((state === "running" || state === "queued") && reason) || title], " · ");
}

export function listCommands(view: TicketJson): string[] {
  const { section, name, paths, next } = view;
  if (section === "merge") return [];
  return [...new Set(texts([section === "look" && paths.length > 0 && `/goal diff --run ${name}`, next]))];
}

/** `land --all` takes every goal that is done, so the offer says when some of those are not under Merge. */
export function offerLanding(views: TicketJson[]): string | undefined {
  const done = listLandingTogether(views);
  const unread = done.filter(({ section }) => section !== "merge").length;
  if (done.length === 0) return undefined;
  const what = done.length === 1 ? done[0]?.name : `the ${done.length} that are done`;
  const share = unread === done.length ? "from" : `${unread} of them from`;
  return `/goal land --all lands ${what}${unread ? `, ${share} Look` : ""}.`;
}

/** With a card's indent and a mark, a line of this many characters fits 80 columns. */
const WIDTH = 74;

export function buildMorningCard(views: TicketJson[]): Card {
  const landing = offerLanding(views);
  const blocks = [
    ...sortIntoSections(views).map(([section, members]) => [
      SECTIONS[section].heading,
      ...members.flatMap((view) => formatGoal(view, SECTIONS[section].mark)),
    ]),
    views
      .filter((view) => !isWaiting(view))
      .map((view) => `· ${oneLine(formatStanding(view), view.state === "queued" ? 3 * WIDTH : WIDTH)}`),
    [
      landing && `Next: ${landing}`,
      views.some((view) => isWaiting(view) && view.time > 0) && `As a page: /goal report writes ${PAGE}`,
    ],
  ];
  const body = texts(blocks.map((lines) => joined(lines))).join("\n\n");
  return { tone: "info", title: formatHeadline(views), body };
}

export const PAGE_NAME = "night.html";
const PAGE = `.wiggum/runs/${PAGE_NAME}`;

function formatGoal(view: TicketJson, mark: string): string[] {
  const { reasons, facts } = explainGoal(view);
  const details = [...reasons, ...facts, ...texts([listCommands(view).join(", then ")])].flatMap((text) =>
    text.trim().split("\n"),
  );
  return [`${mark} ${oneLine(`${view.name} · ${view.title}`, WIDTH)}`, ...details.map((line) => `  ${line}`)];
}
