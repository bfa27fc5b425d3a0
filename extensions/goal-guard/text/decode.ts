// The one place where the bytes of a file become text.

import { isUtf8 } from "node:buffer";
import { stripVTControlCharacters } from "node:util";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { chardet } from "jschardet";
import { UserError } from "../errors.ts";

export const MAX_TEXT_BYTES = 256 * 1024;
const includeEncodings = ["ascii", "utf-8", "utf-16-le", "utf-16-be", "windows-1252"];

/** Reads UTF-8, UTF-16 and Windows-1252. The detector spells `utf-16le` with one hyphen more. */
export const decodeAnyEncoding = (bytes: Buffer, maxBytes = MAX_TEXT_BYTES): string =>
  legacyHookDecode(bytes, chardet.detect(bytes, { includeEncodings, maxBytes }).encoding?.replace("16-", "16"));

export function refuseOversized(source: Buffer | string, what = "goal file", maxBytes = MAX_TEXT_BYTES): void {
  const size = Buffer.byteLength(source);
  if (size <= maxBytes) return;
  const fix =
    what === "goal file" ? "Move the background to another file and name that file in the goal." : "Shorten it.";
  throw new UserError(
    `The ${what} is ${Math.ceil(size / 1024)} KB, and the limit is ${MAX_TEXT_BYTES / 1024} KB. ${fix}`,
  );
}

/** For a file that a user wrote. Drops what pasting brings along. `what` names the file in an error. */
export function decodeText(source: Buffer | string, what = "goal file", maxBytes = MAX_TEXT_BYTES): string {
  refuseOversized(source, what, maxBytes);
  const text = typeof source === "string" ? source : decodeAnyEncoding(source, maxBytes);
  const hasLostBytes = text.includes("\ufffd") && !isUtf8(Buffer.from(source));
  if (text.includes("\0") || hasLostBytes)
    throw new UserError(`The ${what} is not plain text in an encoding that we read. Save it as UTF-8.`);
  return stripVTControlCharacters(text)
    .replace(/^(\uFEFF|ï»¿)+/, "")
    .replaceAll("\u00a0", " ")
    .replace(/\r{1,2}\n|\r/g, "\n");
}
