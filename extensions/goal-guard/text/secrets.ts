// Masks secrets in text that we send or record. The patterns take linear time and replace single words, never white
// space, quotes or parentheses: lines keep their numbers, and code dressed up as a secret stays in view.
// Repeats have upper bounds, since an open one overflows the stack on a line of megabytes.

import { linesOf } from "./format.ts";

export const MASK = "[masked]";

const TOKENS = new RegExp(
  [
    /(?<![A-Za-z0-9](?<!\\[nrt]|\dm))sk-(?=[\w-]{0,60}[A-Za-z0-9]{16})[\w-]{20,4000}/, // OpenAI, Anthropic and the like
    /(?:gsk_|xai-|pplx-|csk-|hf_|r8_|npm_|gh[pousr]_|do[opr]_v1_|shp(?:at|ss)_|whsec_)[A-Za-z0-9]{30,4000}/,
    /(?:github_pat_|glpat-|pypi-AgE|AIza|ya29\.|GOCSPX-|AGE-SECRET-KEY-1)[\w-]{20,4000}/,
    /[sr]k_(?:live|test)_[A-Za-z0-9]{16,4000}/, // Stripe
    /(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])/, // AWS
    /(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{10,4000}/, // Slack
    /(?<=hooks\.slack\.com\/services\/|discord\.com\/api\/webhooks\/)[\w/-]{20,4000}/,
    /SG\.[\w-]{22}\.[\w-]{43,4000}/, // SendGrid
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);
const JWT = /eyJ[\w-]{8,4000}(\.[\w-]{8,4000}\.[\w-]*)?/g;
const URL_PASSWORD = /(:\/\/[\w.%+-]{0,100}:)[^\s/@"'`(){}<>;]{1,200}(?=@)/g;
const AUTHORIZATION = /\b((?:Bearer|Basic|bearer|token) )([\w.~+/-]{16,4000}=*)/g;
const ASSIGNMENT =
  /(pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|private|account)[_-]?key)(\\?["']?\]?(?:: ?&?(?:str|string))?[ \t]{0,20}(?::=|=>|[:=])[ \t]{0,20}(\\?["'`])?)([^\s"'`(){}[\]<>;,\\]{6,200})(?![^\s"'`),;\\])/gi;
const SECRET_NAME = /(?:^|_)(?:(?:API)?KEY|(?:AUTH)?TOKEN|SECRET|\w*PASS(?:WORD|WD|PHRASE)|PASS|PAT|WEBHOOK)(?:_|$)/i;

/** A full line of a key's body, then perhaps its short last line. No header is needed: a hunk may start below it. */
const KEY_LINE =
  /(?=[A-Za-z0-9+/]{60})(?<=(?:^|\\n)[-+ \t"'`#*/>]{0,24})[A-Za-z0-9+/]{60,76}={0,2}(?=[ \t"'`,+;\\]{0,6}$|\\[rn]| ?-----END)/gm;
const KEY_ON_ONE_LINE = /(?<=PRIVATE KEY----- ?)[A-Za-z0-9+/=]{40,4000}(?: [A-Za-z0-9+/=]{40,4000}){0,200}/g;
const KEY_TAIL =
  /(\[masked\](?:\\[rn]|[-\s"'`,+#*>]){1,40})([A-Za-z0-9/][A-Za-z0-9+/]{1,75}={0,2})(?=(?:\\[rn]|[-\s"'`,+#*>]){1,40}END [A-Z ]{0,20}PRIVATE KEY)/g;

export function mask(text: string): string {
  return maskWith(listKnownSecrets(), text);
}

/** A masked path names no file, and could be neither rolled back nor restored. */
const PATH_LISTS = new Set(["paths", "byproducts", "shared", "contested"]);

/** JSON with its strings masked, paths aside. Masking the finished text could hit a number or a key, and break the document. */
export function maskedJson(value: unknown): string {
  const secrets = listKnownSecrets();
  // A long history says the same few things over and over.
  const seen = new Map<string, string>();
  const exempt = new WeakSet<object>();
  return JSON.stringify(value, function (this: object, key, inner) {
    if (PATH_LISTS.has(key) || exempt.has(this)) {
      if (inner instanceof Object) exempt.add(inner);
      return inner;
    }
    if (typeof inner !== "string") return inner;
    if (!seen.has(inner)) seen.set(inner, maskWith(secrets, inner));
    return seen.get(inner);
  });
}

function maskWith(secrets: string[], text: string): string {
  return secrets
    .reduce((rest, secret) => rest.replaceAll(secret, MASK), text)
    .replace(KEY_ON_ONE_LINE, (body) => body.replace(/\S+/g, (word) => (isRandom(word) ? MASK : word)))
    .replace(KEY_LINE, (line) => (isRandom(line) ? line.replace(/[^+].*/, MASK) : line))
    .replace(JWT, (all, signed?: string) => (signed ? MASK : all))
    .replace(TOKENS, (token) => (token.startsWith("sk-") && isName(token) ? token : MASK))
    .replace(URL_PASSWORD, (all, lead: string) => (all.startsWith("$", lead.length) ? all : lead + MASK))
    .replace(AUTHORIZATION, (all, lead: string, value: string) => (isWords(value) ? all : lead + MASK))
    .replace(ASSIGNMENT, (all, name: string, operator: string, quote: string | undefined, value: string) =>
      isSecretValue(name, operator, quote !== undefined, value) ? name + operator + MASK : all,
    )
    .replace(KEY_TAIL, (all, lead: string, tail: string) => (isWords(tail) ? all : lead + MASK));
}

function isSecretValue(name: string, operator: string, quoted: boolean, value: string): boolean {
  if (/^(?:[$%=/~]|\.\.?\/|https?:)|^[\d_.]+(?:[nuµm]?s)?$/.test(value)) return false;
  const isPassword = /^pass/i.test(name);
  const isShellVariable = operator === "=" && name === name.toUpperCase();
  if (!quoted && !isShellVariable) return /^[\w+/=-]+$/.test(value) && /\d/.test(value) && !isWords(value);
  if (isPassword) return /\d/.test(value) || !/pass|[a-z]\.[a-z]/i.test(value);
  return value.length >= 8 && (/\d/.test(value) || isRandom(value));
}

/** `sk-learnPipelineRegression2024` is one. A key in one case, or of a few long runs, is none. */
function isName(token: string): boolean {
  return isWords(token) && !/[a-z]{16}|[A-Z]{8}/.test(token);
}

/** Whether this reads as names do: `base64Secret`, `Uint8Array`, `my-access-token`. */
function isWords(value: string): boolean {
  const words = value.split(/[_./+-]|(?<=[a-z\d])(?=[A-Z])/);
  return words.every((word) => /^(?:[A-Z]?[a-z]+|[A-Z]*)\d{0,5}$/.test(word)) && !isRandom(value);
}

/** Random base64 has capitals throughout; names and hexadecimal hashes do not. */
function isRandom(value: string): boolean {
  const share = (pattern: RegExp): number => value.replace(pattern, "").length / value.length;
  return share(/[^A-Z]/g) > 0.22 && share(/[^a-z]/g) > 0.08;
}

const learned = new Set<string>();

/** From now on, masks what may be secret among the variables of a project's `.env`. */
export function learnSecrets(variables: Record<string, string>): void {
  const isToken = (value: string): boolean => /^[\w+/=-]{12,}$/.test(value) && /\d/.test(value) && !isWords(value);
  for (const [name, value] of Object.entries(variables)) {
    if (SECRET_NAME.test(name) || isToken(value)) for (const secret of listSecretLines(value)) learned.add(secret);
  }
}

/** Only the values that the environment or a `.env` has given, with no guess by shape. */
export const findKnownSecrets = (text: string): string[] =>
  listKnownSecrets().filter((secret) => text.includes(secret));

/** The values of variables with secret names, longest first. */
function listKnownSecrets(): string[] {
  const named = Object.getOwnPropertyNames(process.env).filter((name) => SECRET_NAME.test(name));
  const secrets = [...learned, ...named.flatMap((name) => listSecretLines(process.env[name] ?? ""))];
  return secrets.sort((a, b) => b.length - a.length);
}

/** A path or a plain word is a setting, not a secret. */
function listSecretLines(value: string): string[] {
  return linesOf(value).filter((line) => line.length >= 8 && !/^(?:[/~]|[A-Z]:\\|-----|[a-z.]{0,15}$)/.test(line));
}
