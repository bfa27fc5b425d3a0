import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { createPiJudge } from "../../extensions/goal-guard/hosts/pi/judge/process.ts";
import { scratchDir, writeFiles } from "../support/repo.ts";

const MINUTE = 60_000;

test("a silent judge has 20 minutes, in which the machine's sleep does not count", async () => {
  const dir = scratchDir();
  writeFiles(dir, { "silent.js": "setInterval(() => {}, 1000);" });
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  let asleep = 0;
  const awake = () => Number(vi.getMockedSystemTime());
  vi.spyOn(performance, "now").mockImplementation(() => awake() + asleep);
  onTestFinished(() => void vi.useRealTimers().restoreAllMocks());

  const launch = { piBin: join(dir, "silent.js"), extensions: [] };
  const judge = createPiJudge({ provider: "p", id: "m", contextWindow: 1000 }, launch, false);
  onTestFinished(judge.close);
  const reply = judge.ask({ question: "Done?" }, () => {}, new AbortController().signal);
  asleep = 480 * MINUTE;
  vi.advanceTimersByTime(19 * MINUTE);
  expect(await Promise.race([reply, sleep(500, "waiting")])).toBe("waiting");
  vi.advanceTimersByTime(MINUTE + 1000);
  expect(await reply).toMatchObject({ fault: "process" });
});
