// The form of the answer file: what code can decide about it. Whether it is any good is for the judge.

import { posix } from "node:path";
import { z } from "zod";
import { groupBy } from "../../collections.ts";
import { messageOf } from "../../errors.ts";
import { ANSWER_PATH } from "../../paths.ts";
import { prompt } from "../../text/prompts.ts";
import { takeSection } from "../file/markdown.ts";
import { fencedLines } from "../file/split.ts";
import { Id, keys, listOf, Switch, words } from "../values.ts";
import { decidedByCode, type Files } from "./type.ts";

export const answer = decidedByCode({
  schema: keys({
    type: z.literal("answer"),
    id: Id.optional(),
    sections: listOf(words("a heading")).optional(),
    cites: Switch.optional(),
    is_goal: Switch.optional(),
  }),
  defaultId: "answer-form",
  label: () => "the form of the answer",

  async faults({ sections = [], cites, is_goal }, tools) {
    const files = await tools.files();
    const text = (await files.read(ANSWER_PATH)) ?? "";
    if (text.trim() === "") return [prompt("criteria#no-answer")];
    const lacks = (name: string): boolean =>
      takeSection(text, (heading) => heading.toLowerCase().includes(name.toLowerCase())).section === "";
    const faults = sections.filter(lacks).map((name) => prompt("criteria#no-section", { name }));
    if (cites) faults.push(...(await findCitationFaults(text, files)));
    try {
      if (is_goal) tools.parseGoal(text);
    } catch (error) {
      faults.push(prompt("criteria#no-goal", { error: messageOf(error) }));
    }
    return faults;
  },
});

const LINES = String.raw`(?::|#L)(\d+)(?:[-–]L?(\d+))?`;
/** In backticks, a path may hold spaces and brackets. The first branch skips URLs. */
const CITATION = new RegExp(
  String.raw`\b\w{1,20}://\S+|\x60([^\x60\n:]{1,300})${LINES}(?::\d+)?\x60|(?<![\p{L}\p{N}_./\\@+-])([\p{L}\p{N}_./\\@+-]{1,300})${LINES}`,
  "gu",
);

async function findCitationFaults(answer: string, files: Files): Promise<string[]> {
  const paths = new Set((await files.paths()).filter((path) => path !== ANSWER_PATH));
  const extensions = new Set([...paths].map((path) => posix.extname(path)));
  // `localhost:3000` and `db.example.com:5432` are no citations.
  const namesFile = (path: string): boolean => {
    const extension = posix.extname(path);
    return paths.has(path) || (/^\.\p{L}/u.test(extension) && (path.includes("/") || extensions.has(extension)));
  };
  const cited = listCitations(answer, paths).filter(({ path }) => namesFile(path));
  if (cited.length === 0) return [prompt("criteria#no-citation")];

  const faults: string[] = [];
  for (const [path, citations] of groupBy(cited, (citation) => citation.path)) {
    if (!paths.has(path)) {
      faults.push(prompt("criteria#no-file", { path }));
      continue;
    }
    const text = await files.read(path);
    const count = text?.replace(/\n$/, "").split("\n").length ?? Number.POSITIVE_INFINITY;
    const wrong = [...new Set(citations.flatMap(({ lines }) => lines))].filter((line) => line < 1 || line > count);
    if (wrong.length > 0) faults.push(prompt("criteria#no-line", { path, lines: wrong.join(", "), count }));
  }
  return faults;
}

/** Code fences are skipped: a pasted stack trace cites nothing. */
function listCitations(answer: string, paths: Set<string>): { path: string; lines: number[] }[] {
  const lines = answer.split("\n");
  const fenced = fencedLines(lines);
  const prose = lines.filter((_, at) => !fenced[at]).join("\n");
  return [...prose.matchAll(CITATION)].flatMap((match) => {
    const [written, ...numbers] = match.slice(1).filter(Boolean);
    if (!written) return [];
    // In `at src/a.ts:2`, only the last word is the path.
    const path = paths.has(normalizePath(written)) ? written : (written.split(" ").at(-1) ?? "");
    return [{ path: normalizePath(path), lines: numbers.map(Number) }];
  });
}

function normalizePath(path: string): string {
  return posix.normalize(path.replaceAll("\\", "/"));
}
