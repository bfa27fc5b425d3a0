// A shell gives a pipeline the status of its last part, so `npm test | tail` passes whatever the tests do. `pipefail`
// alone would fail honest lines too, such as `grep x f | wc -l`. So we rewrite just the pipelines that hide a failure.

import { forEachChild, type Pipeline, parse, type SyntaxNode } from "unbash";
import { isRunner } from "../project/runners.ts";

type Insertion = [at: number, text: string];

/** Tried in a subshell first, because an unknown option is fatal to some shells. */
export const PIPEFAIL = "(set -o pipefail) 2>/dev/null && set -o pipefail";

/** These pass their input on in some form, and their own status says nothing about it. */
const VIEWER = /^(?:tail|head|tee|cat|less|more|sed|cut|sort|uniq|wc|tr|nl|fold|column|ts|tac)$/;
const SEARCH = /^(?:[ef]?grep|rg|ag|git grep)\b/;
const QUIET = /\s(?:-\w*q\w*|--quiet|--silent)(?:\s|$)/;
const COUNTING = /\s(?:-[a-zA-Z]*c[a-zA-Z]*|--count)(?:\s|$)/;
const IGNORED_STATUS = /\s*(?:\|\||;)\s*(?:true|:|exit 0|echo 0)$/;
const NO_MATCH = 1;
const BROKEN_PIPE = 141;

/** The same command, but red where a part fails whose output is only being trimmed. */
export function withStrictPipes(command: string): string {
  const script = parse(command);
  if (script.errors?.length) return command;
  const insertions = listPipelines(script).flatMap((pipeline) => tighten(pipeline, command));
  // From the end, so that the earlier places stay where they are.
  return insertions
    .toSorted(([a], [b]) => a - b)
    .reduceRight((text, [at, more]) => text.slice(0, at) + more + text.slice(at), command);
}

/**
 * For a line that ends by counting lines, as `tsc | grep -c error` does: whether it searches, and so exits 1 on finding
 * nothing, and the line cut short after the program whose output is counted, if that is more than a search or a listing.
 */
export function parseCounting(command: string): { searches: boolean; source?: string } | undefined {
  const line = command.trim().replace(IGNORED_STATUS, "");
  const script = parse(line);
  if (script.errors?.length) return undefined;
  const pipeline = listPipelines(script).find(({ end }) => end === line.length);
  const parts = pipeline?.commands.map(({ pos, end }) => ({ end, text: line.slice(pos, end) })) ?? [
    { end: line.length, text: line.split(/&&|;/).at(-1)?.trim() ?? "" },
  ];
  const isSearch = (text: string): boolean => SEARCH.test(text.replace(/^xargs(?: -\S+)* /, ""));
  const counts = ({ text }: { text: string }) => /^wc\b/.test(text) || (isSearch(text) && COUNTING.test(text));
  if (!parts.some(counts)) return undefined;
  const source = parts.findLast(({ text }) => !isSearch(text) && !VIEWER.test(text.split(/\s/, 1)[0] ?? ""));
  const isChecker = source && !/^(?:ls|find|git)\b/.test(source.text);
  return {
    searches: parts.some(({ text }) => isSearch(text)),
    ...(isChecker && { source: line.slice(0, source.end) }),
  };
}

/** Whether the line may exit 0 although its program failed: `tsc || true`, `tsc; echo done`. */
export const hidesStatus = (command: string): boolean => /\|\||;\s*(?:true|:|exit 0|echo\b)/.test(command);

/** Not those in a word, such as `$(…)`: it is their output that counts. */
function listPipelines(node: SyntaxNode): Pipeline[] {
  if (node.type === "Command" || node.type === "Word") return [];
  const found = node.type === "Pipeline" ? [node] : [];
  forEachChild(node, (child) => found.push(...listPipelines(child)));
  return found;
}

function tighten({ commands, prefixes }: Pipeline, source: string): Insertion[] {
  const parts = commands.map(({ pos, end }) => ({ pos, end, text: source.slice(pos, end) }));
  const programs = commands.map((part) => (part.type === "Command" ? (part.name?.value ?? "") : ""));
  const runner = parts.findIndex(({ text }) => isRunner(text));
  // After a runner a plain grep picks lines to show. After anything else, it is the test.
  const onlyShows = (text: string, at: number): boolean =>
    VIEWER.test(programs[at] ?? "") || (runner >= 0 && at > runner && SEARCH.test(text) && !QUIET.test(text));
  const deciding = parts.findLastIndex(({ text }, at) => !onlyShows(text, at));
  const last = parts.length - 1;
  if (deciding === last || prefixes.some(({ type }) => type === "Negation")) return [];

  const wrapped = parts.flatMap(({ pos, end, text }, at): Insertion[] => {
    const allowed = [BROKEN_PIPE, ...(SEARCH.test(text) ? [NO_MATCH] : [])].join("|");
    // A runner that is cut off by `head` never gives its result, so the rest of its output is read and dropped.
    const drain = runner >= 0 && at > runner && programs[at] === "head" ? "; cat >/dev/null" : "";
    const ending = at < deciding ? " || :" : at < last ? ` || case $? in ${allowed}) ;; *) exit ;; esac` : "";
    if (!ending && !drain) return [];
    return [
      [pos, "{ "],
      [end, `${ending}${drain}; }`],
    ];
  });
  return [[parts[0]?.pos ?? 0, `( ${PIPEFAIL}; `], ...wrapped, [parts[last]?.end ?? 0, " )"]];
}
