// Images on their way through the judge's pi to its provider.

import { expect, test } from "vitest";
import { BADGE, BLUE, look, paint, png, RED, shoot } from "../support/goals/badge.ts";
import { done, onEachLine, say } from "../support/world.ts";

const SEEING = { judge: { input: ["text", "image"] } };
const BLOCKED = { images: { blockImages: true } };
const worker = [paint, say("Done.")];
const imagesIn = ({ body }) =>
  [...body.matchAll(/data:image\/\w+;base64,([^"]+)/g)].map(([, data]) => Buffer.from(data, "base64"));

onEachLine("images", (world) => {
  test("reach the judge from read_file and a probe, scaled down if need be, and a broken one does not", async () => {
    const files = { ...BADGE.files, "tall.png": png("00ff00", 20, 9000), "broken.png": RED.subarray(0, 40) };
    const looks = { calls: [shoot, look("tall.png"), look("broken.png")].flatMap(({ calls }) => calls) };
    const w = await world({
      ...BADGE,
      files,
      models: SEEING,
      worker,
      judge: [looks, done("broken.png"), done("shot.png")],
    });
    const result = await w.goal("start");
    expect(result.exitCode, result.all).toBe(0);
    const [now, start, tall, ...others] = imagesIn(w.requests("judge")[1]);
    expect([now, start, others]).toEqual([BLUE, RED, []]);
    expect(tall.equals(files["tall.png"]), "it is sent as it was").toBe(false);
    expect(w.events("judged")[0].complaints[0]).toContain('"broken.png", which you were not shown');
    expect(w.archives()[0]).toContain("shot.png, drawn by probe p1");
  });

  test.each([
    ["its model takes none", {}],
    ["pi blocks them", { models: SEEING, settings: BLOCKED }],
    [
      "the project blocks them",
      { models: SEEING, files: { ...BADGE.files, ".pi/settings.json": JSON.stringify(BLOCKED) } },
    ],
  ])("are neither sent nor cited where %s", async (_, options) => {
    const looks = { calls: [...shoot.calls, ...look("blue.png").calls] };
    const w = await world({ ...BADGE, ...options, worker, judge: [looks, done("shot.png"), done("colour")] });
    const result = await w.goal("start");
    expect(result.exitCode, result.all).toBe(0);
    expect(w.requests("judge").flatMap(imagesIn)).toEqual([]);
    expect(w.requests("judge")[1].news.match(/Not shown: your model takes no images/g)).toHaveLength(2);
    expect(w.events("judged")[0].complaints[0]).toContain("which you were not shown");
    expect(w.archives()[0]).toContain("takes no images, so nobody looked");
  });
});
