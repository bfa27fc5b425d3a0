import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { classifyError } from "../../extensions/goal-guard/hosts/pi/providers.ts";
import { chooseBackOff, isQuotaSpent, isTransient } from "../../extensions/goal-guard/verify/wait.ts";

const passes = (message) => isTransient(classifyError(message, "any"));

test.each([
  "429 Too Many Requests",
  "403 You have hit your usage limit. Try again in 3 hours",
  "insufficient_quota: You exceeded your current quota",
  '529 {"type":"overloaded_error"}',
  "Connection error.",
  "fetch failed",
  "408 status code (no body)",
  "Provider finish_reason: error",
  "Our servers are currently busy",
  "stream disconnected before completion",
  "write EPIPE",
  "Request timed out.",
  "Stream ended without finish_reason",
])("%s passes by itself", (message) => expect(passes(message)).toBe(true));

test.each([
  "401 Incorrect API key provided",
  "400 max_tokens must be at most 512",
  "404 The model does not exist",
  "Content was filtered",
])("%s does not", (message) => expect(passes(message)).toBe(false));

test.each([
  "400 image size limit exceeded",
  '{"error":{"code":400,"message":"Tool limit exceeded"}}',
  "413 Payload limit reached",
  "400 An image of 429 KB is over the limit of 500 px",
  "Request size limit exceeded",
])("%s is neither waited out nor a spent quota", (message) => {
  const trouble = { fault: "provider", message, isRetryable: true };
  expect([passes(message), isTransient(trouble), isQuotaSpent(trouble)]).toEqual([false, false, false]);
});

test.each([
  "429 Concurrency limit exceeded",
  "403 Key limit exceeded",
  "5-hour limit reached",
  "400 You have reached your specified API usage limits",
  "400 Daily limit exceeded",
  "400 Rate limit reached",
])("%s is waited out, and counts as a spent quota", (message) => {
  expect([passes(message), isQuotaSpent(classifyError(message, "any"))]).toEqual([true, true]);
});

const sourceOf = (file) => readFileSync(new URL(`../../node_modules/@mariozechner/${file}`, import.meta.url), "utf8");

test("every error that the old line of pi retries is waited out", () => {
  const [, pattern] = /return \/(overloaded.*)\/i\.test/.exec(sourceOf("pi-coding-agent/dist/core/agent-session.js"));
  const messages = pattern.split("|").map((words) => words.replaceAll(".?", " ").replaceAll("?", ""));
  expect(messages.length).toBeGreaterThan(20);
  expect(messages.filter((message) => !passes(message))).toEqual([]);
});

/** pi-ai documents each provider's wording beside its patterns. */
const OVERFLOWS = sourceOf("pi-ai/dist/utils/overflow.js")
  .split("const OVERFLOW_PATTERNS")[0]
  .match(/(?<=^ \* - (?!Cerebras)[^:]+: (?:413 )?").+(?=")/gm)
  .map((text) => text.replace(/\b[XY]\b/g, "1000"));

test("every overflow that pi-ai quotes is taken for one, and is never waited out", () => {
  expect(OVERFLOWS.length).toBeGreaterThan(10);
  for (const message of [...OVERFLOWS, "400 token limit exceeded"]) {
    expect([classifyError(message, "any").fault, passes(message)], message).toEqual(["overflow", false]);
  }
});

test("waits double from 5 s to 15 min, for at most 12 h", () => {
  const waits = [];
  while (chooseBackOff(waits.length)) waits.push(chooseBackOff(waits.length));
  expect(waits.slice(0, 3)).toEqual([5000, 10_000, 20_000]);
  expect(waits.at(-1)).toBe(900_000);
  const hours = waits.reduce((sum, ms) => sum + ms) / 3_600_000;
  expect(hours).toBeGreaterThan(11.75);
  expect(hours).toBeLessThanOrEqual(12);
});
