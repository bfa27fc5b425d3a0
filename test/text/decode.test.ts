import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeAnyEncoding, decodeText } from "../../extensions/goal-guard/text/decode.ts";

const wide = (text) => Buffer.from(text, "utf16le");

test.each([
  "",
  "é",
  "Fix it",
  "修复",
  "😀",
  "ID3 tags: é",
  "C++ +AGE- ~{ab~}",
  '<meta charset="windows-1252"> é',
  "a\ufffd",
])("%j reads the same in UTF-8 and, with a mark, in UTF-16", (text) => {
  const marked = `\ufeff${text}`;
  for (const bytes of [Buffer.from(text), Buffer.from(marked), wide(marked), wide(marked).swap16()])
    expect(decodeAnyEncoding(bytes)).toBe(text);
});

test.each([
  ["\xe9", "é"],
  ["Caf\xe9", "Café"],
  ["\x805", "€5"],
  ["don\x92t", "don’t"],
  ["\x93Gr\xf6\xdfe\x94 \x96 \x9cuvre\x85\r\n", "“Größe” – œuvre…\n"],
])("short Windows-1252: %j", (bytes, text) => expect(decodeText(Buffer.from(bytes, "latin1"))).toBe(text));

test("valid UTF-8 is never misread, however late its first accent comes", () => {
  const late = `${"a".repeat(250_000)}é`;
  expect(decodeText(Buffer.from(late)) === late).toBe(true);
  // Zero bytes are how UTF-16 with no mark is told.
  const texts = fc.string({ unit: "binary" }).filter((text) => !text.startsWith("\ufeff") && !text.includes("\0"));
  fc.assert(
    fc.property(texts, (text) => decodeAnyEncoding(Buffer.from(text)) === text),
    { seed: 1, numRuns: 300 },
  );
});

test("UTF-16 with no mark is read", () => {
  for (const bytes of [wide("Fix the café\n"), wide("Fix the café\n").swap16()])
    expect(decodeText(bytes)).toBe("Fix the café\n");
});

test("Windows-1252 that begins as a binary format does is refused with the fix", () =>
  expect(() => decodeText(Buffer.from("ID3 tags: \xe9\n", "latin1"))).toThrow("Save it as UTF-8."));
