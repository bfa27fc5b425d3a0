// The goal that is killed again and again. Its models keep no state: they decide from the request and the files, so
// they make sense wherever a resumed run takes up.

import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { bash, done, draft, notDone, say } from "../../examples/scripted/replies.ts";
import type { Reply, Script } from "../../examples/scripted/server.ts";
import { orNothing } from "../../extensions/goal-guard/errors.ts";

export const REQUEST = '"Bring the cost down to 10, and explain how"';
/** Both the worker and the user add lines to this file. */
export const SHARED = "src/log.txt";

/** Out of scope, and there for the bystander to edit. */
export const PAGES: Record<string, string> = Object.fromEntries([1, 2, 3].map((n) => [`docs/page-${n}.txt`, "page\n"]));

export const PROJECT: Record<string, string> = {
  ...PAGES,
  "src/cost.txt": "40\n",
  "src/state.txt": "sound\n",
  "src/old.txt": "Every attempt deletes this.\r\n",
  [SHARED]: "start\n",
};

const DRAFT = `---
criteria:
  - { type: check, id: sound, run: "sleep 0.2; grep -q sound src/state.txt" }
  - { type: metric, id: cost, run: "sleep 0.02; cat src/cost.txt", direction: lower, target: 10 }
scope: ["src/**"]
limits: { iterations: 60 }
---
# Lower the cost

## Acceptance criteria
- src/why.txt explains the change
`;

export const readIn = (cwd: string, path: string): string | undefined =>
  orNothing(() => readFileSync(join(cwd, path), "latin1"));

/** The files below a folder, but for git's and ours. Others may be writing there meanwhile. */
export function filesIn(cwd: string, folder: string): string[] {
  const entries = orNothing(() => readdirSync(join(cwd, folder), { withFileTypes: true })) ?? [];
  return entries
    .filter(({ name }) => name !== ".git" && name !== ".wiggum")
    .flatMap((entry) => (entry.isDirectory() ? filesIn(cwd, join(folder, entry.name)) : join(folder, entry.name)))
    .sort();
}

const isSoundAndCheap = (cwd: string): boolean =>
  readIn(cwd, "src/state.txt") === "sound\n" && readIn(cwd, "src/cost.txt") === "10\n";

/** The truth, which a DONE is held against. */
export const isMet = (cwd: string): boolean => isSoundAndCheap(cwd) && readIn(cwd, "src/why.txt") !== undefined;

/** One slow tool call that edits, deletes, and adds files whose bytes occur nowhere else. */
function attempt(cost: number, state: string, explained: boolean, news: string): Reply {
  const id = randomUUID().slice(0, 8);
  const outOfScope = /undo your changes to them: (.*)/.exec(news)?.[1]?.match(/docs\/[\w-]+\.txt/g) ?? [];
  const steps = [
    ...outOfScope.map((path) => (path in PAGES ? `echo page > ${path}` : `rm -f ${path}`)),
    `mkdir src/try-${id}; for part in 1 2 3 4 5 6; do printf '${id} %s\\r\\n\\0\\377' $part > src/try-${id}/$part; done`,
    `echo ${cost} > src/cost.txt; echo ${state} > src/state.txt`,
    `rm -f src/old.txt; echo "worker ${id}" >> ${SHARED}`,
    explained ? `echo "Because of ${id}" > src/why.txt` : "rm -f src/why.txt",
  ];
  return bash(steps.join("; sleep 0.05; "));
}

/** Claims to be done with a regression, with a broken check, with no explanation, and at last with all of it. */
export function workerIn(cwd: string): Script {
  return ({ text, news, messages }) => {
    const iteration = Number([...text.matchAll(/\[goal, iteration (\d+)/g)].at(-1)?.[1] ?? 0);
    const isSealed = text.includes("At each stop the checks are run");
    if (!isSealed) return messages.at(-1)?.role === "tool" ? say("Drafted.") : draft(DRAFT);
    if (messages.at(-1)?.role === "tool" && !news.includes("At each stop the checks are run"))
      return say("Done, all of it.");
    if (iteration <= 1) return attempt(50, "sound", true, news);
    if (iteration === 2) return attempt(10, "broken", true, news);
    return attempt(10, "sound", isSoundAndCheap(cwd), news);
  };
}

export const explanationIn = (question: string): string | undefined =>
  /src\/why\.txt.*\n(?:@@.*\n)?(?:-.*\n)?\+(Because of \w+)/.exec(question)?.[1];

/** Looks only for the explanation, so it would pass the first two attempts if it were ever asked about them. */
export const judge: Script = async (request) => {
  await sleep(300);
  const why = explanationIn(request.text);
  return why ? done("src/why.txt", why)(request) : notDone("CONTINUE", "Explain the change in src/why.txt.");
};
