// Every sentence that a model reads lives in prompts/. This file fetches them and fills in their {{blanks}}.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { inPackage } from "../package.ts";

export const PROMPTS_DIR: string = inPackage("prompts");

export type Values = Record<string, string | number>;

const files = new Map<string, Map<string, string>>();

/**
 * `prompt("judge")` is the whole of prompts/judge.md. `prompt("worker#sealed")` is the part of prompts/worker.md that
 * follows the line `<!-- sealed -->`. Blanks are filled in one pass, so a value that holds `{{…}}` stays text.
 */
export function prompt(name: string, values: Values = {}): string {
  const [file = "", section = ""] = name.split("#");
  const text = readSections(file).get(section);
  if (text === undefined) throw new Error(`prompts/${file}.md has no section "${section}"`);
  return text.replace(/\{\{(\w+)\}\}/g, (_, key: string) => {
    if (values[key] === undefined) throw new Error(`The prompt ${name} needs a value for {{${key}}}`);
    return String(values[key]);
  });
}

function readSections(file: string): Map<string, string> {
  const known = files.get(file);
  if (known) return known;
  const text = readFileSync(join(PROMPTS_DIR, `${file}.md`), "utf8").replaceAll("\r\n", "\n");
  const parts = ["", ...text.split(/^<!-- ([\w-]+) -->$/m)];
  const sections = new Map<string, string>();
  for (let i = 0; i < parts.length; i += 2) sections.set(parts[i] ?? "", (parts[i + 1] ?? "").trim());
  files.set(file, sections);
  return sections;
}
