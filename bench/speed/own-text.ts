// How much of the worker's last request is our own text, for a plain bug fix.

import { z } from "zod";
import { done, draft, inOrder, say, write } from "../../examples/scripted/replies.ts";
import { WORKER_TOOLS } from "../../extensions/goal-guard/run/worker/worker.ts";
import type { Stage } from "../soak/stage.ts";
import type { Row } from "./row.ts";

/** Half of what 3ed6560 sent. */
const MOST_BYTES = 3711;
const REQUEST = "add(1, 2) gives -1. Fix it.";
const DRAFT = `---
criteria:
  - { type: check, id: tests, run: "npm test", must_fail_first: true }
---
# Fix add

## Acceptance criteria
- add returns the sum of its arguments
`;
const TEST =
  'const { add } = require("../add.js");\nif (add(1, 2) !== 3) console.log("add(1, 2) is not 3"), process.exit(1);\n';

const Content = z.union([z.string(), z.array(z.object({ text: z.string() }))]).nullish();
const Body = z.object({
  tools: z.array(z.looseObject({ function: z.looseObject({ name: z.string() }) })),
  messages: z.array(z.object({ role: z.string(), content: Content })),
});

export async function ownText(stage: Stage): Promise<Row[]> {
  const { scripts, requests } = stage.server;
  stage.reset({
    "package.json": '{ "scripts": { "test": "node test/add.js" } }\n',
    "add.js": "exports.add = (a, b) => a - b;\n",
  });
  const fix = write({ "add.js": "exports.add = (a, b) => a + b;\n" });
  scripts.worker = inOrder(write({ "test/add.js": TEST }), draft(DRAFT), fix, say("Fixed."));
  scripts.judge = done("add.js", "a + b");
  const { failed, all } = await stage.goal(JSON.stringify(REQUEST));
  if (failed) throw new Error(`The goal failed: ${all}`);

  const { tools, messages } = Body.parse(JSON.parse(requests.findLast(({ model }) => model === "worker")?.body ?? ""));
  const told = messages
    .filter(({ role }) => role === "user" || role === "tool")
    .flatMap(({ content }) => (Array.isArray(content) ? content.map(({ text }) => text) : (content ?? [])))
    .map((text) => text.replace(/^Successfully wrote.*/, "").replaceAll(REQUEST, ""));
  const offered = tools.filter((tool) => WORKER_TOOLS.includes(tool.function.name)).map((tool) => JSON.stringify(tool));
  const value = Buffer.byteLength([...told, ...offered].join(""));
  const target = { most: MOST_BYTES, rule: `≤ ${MOST_BYTES} bytes` };
  return [{ what: "Our own text in the worker's last request, for a bug fix", unit: "bytes", value, target }];
}
