// A request that opens with an issue: `#123`, `owner/repo#123` or its URL. The user's own words may follow.

const VERB = "(?:fix|resolve|close|solve|implement|do) ";
const PLACE = String.raw`(?<name>[\w.-]+/[\w.-]+)?#|https?://(?:www\.)?(?<host>[\w.-]+)/(?<path>[\w.-]+/[\w.-]+)/issues/`;
const REFERENCE = RegExp(
  String.raw`^(?<verb>${VERB})?(?<noun>issue )?(?:${PLACE})(?<number>\d{1,9})(?:[/?#]\S*)?(?:[.,:;]?$|(?<mark>[.,:;]\s|\n)| )(?<words>.*)`,
  "is",
);

/** Nothing unless the text opens with an issue. "#1 priority is speed" names none, and "#1: keep the API" does. */
export function parseReference(text: string) {
  const { verb, noun, name, host, path, number, mark, words = "" } = REFERENCE.exec(text.trim())?.groups ?? {};
  if (!number || (words && !(mark || verb || noun || name || host))) return undefined;
  return { host: host?.toLowerCase(), name: path ?? name, number: Number(number), words: words.trim() };
}
