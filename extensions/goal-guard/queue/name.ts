// Names a goal that is handed over, in a word or two of its request that the user will recall. A name is lower-case
// ASCII, which is safe as a branch, a folder and a word of a command.

import { MASK, mask } from "../text/secrets.ts";

const MOST = { chars: 20, read: 300 };

const ISSUE = /^(?:(?:fix(?:es)?|close|resolve|issue) +)*(?:[\w./-]*#|https?:\S+\/issues\/)(\d{1,9})\b/i;
const LINK = /\bhttps?:\S+|#\d+/g;
/** As in `fix: `, `[BUG] ` and `feat(parser): `. The word in brackets is a subject, and stays. */
const LABEL = /^(?:\[[^\]]*\]:? *|[a-z]+(?:\(([^)]*)\))?!?: +)/i;
/** What a request marks out: quoted text, a flag, a file, and a word that only code would spell so. */
const MARKED =
  /`([^`]+)`|["“]([^"”]+)["”]|(?<!\S)--(\w[\w-]+)|(\w[\w-]+)\.[a-z]{1,4}\b(?![.(])|(\w+)\(|\w\.([A-Z][a-z]\w*)|\b(\w+_\w+|[A-Za-z][a-z]+[A-Z][a-z]\w*)/g;
/** Words of grammar, and the verbs with which any request may open. */
const FILLER = new Set(
  `a an the to of in on at by for from with without into as and or but if when that which it its this is are be not no
  so all any should must can does do has have out we i please add fix make write update use support allow implement remove`.split(
    /\s+/,
  ),
);

/** The best first. Each later one adds a word, for when the name before it is taken. */
export function listNames(request: string): string[] {
  const [line = ""] = mask(request).replaceAll(MASK, " ").trim().split("\n", 1);
  const issue = ISSUE.exec(line)?.[1];
  if (issue) return [`issue-${issue}`];
  const text = line.slice(0, MOST.read).replace(LINK, " ").replace(LABEL, "$1 ");
  const marked = Array.from(text.matchAll(MARKED), (match) => splitWords(match.findLast(Boolean) ?? ""));
  const words = splitWords(text);
  const telling = words.filter((word) => word.length > 1 && !FILLER.has(word));
  const chosen = marked.map((each) => each.filter((word) => telling.includes(word))).find((each) => each.length);
  const first = fitToLength((chosen ?? (telling.length ? telling : words)).slice(0, 2));
  // What follows the subject tells two goals on it apart better than the verb before it.
  const following = telling.slice(telling.indexOf(first[0] ?? ""));
  const others = [...new Set([...following, ...telling])].filter((word) => !first.includes(word));
  return [first, ...others.slice(0, 2).map((word) => [first[0] ?? "", word])].map((each) => {
    const name = each.join("-").slice(0, MOST.chars).replace(/-$/, "");
    return /^[a-z]/.test(name) ? name : `goal${name && "-"}${name}`;
  });
}

function splitWords(text: string): string[] {
  const unaccented = text.normalize("NFKD").replace(/\p{M}|n?['’][a-z]{1,2}\b/gu, "");
  return (
    unaccented
      .replace(/([a-z]{2})([A-Z][a-z])/g, "$1 $2")
      .toLowerCase()
      .match(/[a-z\d]+/g) ?? []
  );
}

const fitToLength = (words: string[]): string[] => (words.join("-").length > MOST.chars ? words.slice(0, 1) : words);
