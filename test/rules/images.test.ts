// What the judge is shown of images, which of them it may cite, and what the proof and the report keep.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { browse } from "../report/browser.ts";
import { bash, call, done, say, world, write } from "../support/engine.ts";
import { BADGE, BLUE, look, paint, RED, shoot } from "../support/goals/badge.ts";

import { expectDone, night } from "../support/night.ts";

const stop = say("Done.");
const seeing = (options) => world({ ...BADGE, takesImages: true, worker: [paint, stop], ...options });
const answer = (w, at) => w.requests("judge")[at].messages.at(-1);
const base64 = (...images) => images.map((image) => image.toString("base64"));
const complaints = (w) => w.events("judged").map(({ complaints }) => complaints.join());

test("a probe's images come from both sides, and stand in the proof and the report", async ({ skip }) => {
  const w = await seeing({ judge: [shoot, done("p1")] });
  const result = await w.goal("start");
  expect(result.exitCode, result.all).toBe(0);
  expect(answer(w, 1).text).toMatch(/\[p1\] shot\.png, now:\n\[p1\] shot\.png, at the start:$/);
  expect(answer(w, 1).images).toEqual(base64(BLUE, RED));
  expect(result.stdout).toContain("The report shows what the judge looked at: shot.png");
  expect(w.archives()[0]).not.toContain("nobody looked");
  const links = [...w.archives()[0].matchAll(/\[(?:Before|After)\]\((.+?)\)/g)];
  expect(links.map(([, link]) => readFileSync(join(w.cwd, ".wiggum/completed", link)))).toEqual([RED, BLUE]);

  const { page, incidents } = await browse(join(w.cwd, ".wiggum/runs", w.runs()[0], "report.html"), skip);
  const drawn = await page.$$eval("img", (all) => all.map(({ alt, naturalWidth }) => `${alt} ${naturalWidth}`));
  expect(drawn).toEqual(["Before: shot.png 8", "After: shot.png 8"]);
  expect(incidents).toEqual([]);
});

test("the links of an isolated run's proof still lead somewhere after it has landed", async () => {
  const w = await night({ ...BADGE, takesImages: true, worker: [paint, stop], judge: [shoot, done("p1")] });
  expectDone(await w.goal("start --isolate"));
  expectDone(await w.goal("land"));
  const links = [...w.archives()[0].matchAll(/\]\((.+?)\)/g)];
  expect(links.map(([, link]) => existsSync(join(w.cwd, ".wiggum/completed", link)))).toEqual([true, true, true]);
  expectDone(await w.goal("history --runs"));
});

test("an image can be cited only once it was shown as it is now", async () => {
  const w = await seeing({
    worker: [bash("cp blue.png red.png"), stop],
    judge: [look("red.png", "start"), done("red.png"), look("./red.png"), done("red.png")],
  });
  expect((await w.goal("start")).exitCode).toBe(0);
  expect(complaints(w)).toEqual([expect.stringContaining("which you were not shown"), ""]);
  expect([...answer(w, 1).images, ...answer(w, 3).images]).toEqual(base64(RED, BLUE));
  expect(answer(w, 3).text).toContain("no evidence of what the code draws");
});

test("that an image is gone needs no look", async () => {
  const w = await world({
    files: BADGE.files,
    goal: "Remove red.png.\n",
    worker: [bash("rm red.png"), stop],
    judge: done("red.png"),
  });
  expect((await w.goal("start")).exitCode).toBe(0);
});

test.each(["shots/\n", ""])(
  "a screenshot is shown only if the checks have just written it (ignoring %j)",
  async (ignored) => {
    const stale = "test -f shots/stale.png || sh draw.sh shots/stale.png";
    const w = await seeing({
      files: { ...BADGE.files, ".gitignore": ignored },
      goal: BADGE.goal.replace("sh draw.sh", `${stale}; sh draw.sh`),
      judge: [look("shots/stale.png"), look("shots/check.png"), done("shots/check.png")],
    });
    expect((await w.goal("start")).exitCode).toBe(0);
    expect(w.requests("judge")[0].text).toContain("`read_file` shows them: shots/check.png\n");
    expect(answer(w, 1)).toMatchObject({ text: expect.stringContaining("may be of other code"), images: [] });
    expect(answer(w, 2).images).toEqual(base64(BLUE));
    expect(w.archives()[0]).toMatch(/shots\/check\.png, written by a check.*: \[After\]/);
  },
);

test("`show` takes only images that the probe wrote inside the project", async () => {
  const run = (command, ...show) => call("run", { command, show });
  const w = await seeing({
    judge: [
      run("true", "../shot.png"),
      run("ln -s red.png link.png; echo text > text.png", "link.png", "text.png", "blue.png"),
      done("text.png"),
      done("colour"),
    ],
  });
  const result = await w.goal("start");
  expect(answer(w, 1).text).toContain("is not a file's path inside the project");
  expect(answer(w, 2).images).toEqual([]);
  expect(answer(w, 2).text).toMatch(
    /link\.png, now: Not shown[\s\S]*cannot be read as[\s\S]*blue\.png, now: Not shown/,
  );
  expect(complaints(w)).toEqual([expect.stringContaining("which you were not shown"), ""]);
  expect(result.stdout).toContain("The judge was shown no image, so nobody looked at the result.");
});

test("a judge that takes no images is told so, and the user hears that nobody looked at a page", async () => {
  const w = await world({
    goal: "Make the page blue.\n",
    worker: [write({ "a.css": "* { color: blue }" }), stop],
    judge: done("a.css"),
  });
  const result = await w.goal("start");
  expect(w.requests("judge")[0].text).toContain("You cannot be shown images");
  for (const told of [result.stdout, w.archives()[0]]) expect(told).toContain("takes no images, so nobody looked");
});
