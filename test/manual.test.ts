// Every example in the manual is read by what would read it in use, and every link is followed.
// test/installs/ also type-checks the examples in TypeScript.

import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { transformSync } from "esbuild";
import { forEachChild, parse as parseShell } from "unbash";
import { expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { parseCommand, parseWords } from "../extensions/goal-guard/commands/parse.ts";
import { parseGoal } from "../extensions/goal-guard/goal/file/parse.ts";
import { parseTemplate } from "../extensions/goal-guard/goal/templates.ts";
import { EXAMPLES, PAGES } from "./support/manual.ts";

const { scripts } = JSON.parse(readFileSync("package.json", "utf8"));

function readShell(text) {
  execFileSync("bash", ["-n"], { input: text });
  const visit = (node) => {
    const [name, ...words] =
      node.type === "Command" ? [node.name, ...node.suffix].flatMap((word) => word?.value ?? []) : [];
    const own = words.slice(0, words.includes("--") ? words.indexOf("--") : undefined);
    if (name === "goal-guard") parseWords(own);
    if (name === "pi") for (const word of words) readTyped(word);
    if (name === "npm" && words[0] === "run") expect(scripts).toHaveProperty([words[1]]);
    forEachChild(node, visit);
  };
  visit(parseShell(text));
}

/** A remark may follow a command, after a gap. */
function readTyped(text) {
  for (const [, input] of text.matchAll(/^\/goal (.*?)(?: {2}.*)?$/gm)) parseCommand(input);
}

function readYaml(text) {
  const value = parseYaml(text);
  const steps = Object.values(value.jobs ?? {}).flatMap(({ steps }) => steps);
  for (const { run = "" } of steps) readShell(run);
  if (!value.jobs) parseGoal(`---\n${Array.isArray(value) ? "criteria:\n" : ""}${text}\n---\nA goal.\n`);
}

const READERS = {
  sh: readShell,
  yaml: readYaml,
  json: JSON.parse,
  ts: (text) => transformSync(text, { loader: "ts" }),
  markdown: (text) => (/^description:/m.test(text) ? parseTemplate("example", text) : parseGoal(text)),
  text: readTyped,
  "": readTyped,
};

test.each(EXAMPLES)("example %#, in $page", ({ lang, text }) => {
  expect(READERS).toHaveProperty([lang]);
  READERS[lang](text);
});

/** As GitHub makes them. */
const anchorsIn = (file) =>
  [...readFileSync(file, "utf8").matchAll(/^#+ (.+)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every link leads to a file, and to its heading", () => {
  const broken = [...PAGES, "CHANGELOG.md", "ARCHITECTURE.md"].flatMap((page) =>
    [...readFileSync(page, "utf8").matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]+))?\)/g)].flatMap(
      ([link, path, anchor]) => {
        const file = path ? join(dirname(page), path) : page;
        return existsSync(file) && (!anchor || anchorsIn(file).includes(anchor)) ? [] : `${page}: ${link}`;
      },
    ),
  );
  expect(broken).toEqual([]);
});

test("every image exists", () => {
  const images = PAGES.flatMap((page) =>
    [...readFileSync(page, "utf8").matchAll(/<img src="([^"]+)"/g)].map(([, path]) => join(dirname(page), path)),
  );
  expect(images).not.toEqual([]);
  expect(images.filter((image) => !existsSync(image))).toEqual([]);
});
