import { orNothing } from "../errors.ts";

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  return orNothing(() => JSON.parse(text));
}

/** As `parseJson`, but a string may hold a raw tab or newline, as models write them. */
export function parseModelJson(text: string): unknown {
  let isQuoted = false;
  const escaped = text.replace(/\\.|["\t\n\r]/gs, (token) => {
    if (token === '"') isQuoted = !isQuoted;
    return isQuoted && /^\s$/.test(token) ? JSON.stringify(token).slice(1, -1) : token;
  });
  return parseJson(escaped);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
