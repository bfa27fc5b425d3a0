import { expect, onTestFinished, test } from "vitest";
import { fix } from "../../examples/demo/fix.ts";
import { scriptedHome } from "../../examples/scripted/pi.ts";
import { serve } from "../../examples/scripted/server.ts";
import { npmStart } from "../support/demo.ts";
import { scratchDir } from "../support/repo.ts";

test("npm start rejects two claims of done, accepts the third, and shows the proof", async () => {
  const { exitCode, output, left } = await npmStart([], { WIGGUM_JUDGE_MODEL: "of/the-user" });

  expect(exitCode, output).toBe(0);
  expect(output).toContain("scripted models");
  expect(output).toMatch(/tests.*failed[\s\S]*only answers the test's own input[\s\S]*Goal done[\s\S]*3 iterations/);
  expect(output).toMatch(/## Proof[\s\S]*normalize/);
  expect(left).toHaveLength(1);
  expect(output).toContain(left[0]);
});

test("--model runs on the user's own pi configuration", async () => {
  const server = await serve({ mine: fix.worker, judge: fix.judge });
  onTestFinished(() => server.close());
  const { PI_CODING_AGENT_DIR, PI_OFFLINE, WIGGUM_JUDGE_MODEL } = scriptedHome(scratchDir(), server.url, {
    models: { mine: {} },
  });
  const env = { PI_CODING_AGENT_DIR, PI_OFFLINE, WIGGUM_JUDGE_MODEL };
  const { exitCode, output } = await npmStart(["--own-models", "--model", "scripted/mine"], env);

  expect(exitCode, output).toBe(0);
  expect(output).toContain("are your own models");
  expect(new Set(server.requests.map(({ model }) => model))).toEqual(new Set(["mine", "judge"]));
});

test("an unknown example gets the usage, and starts nothing", async () => {
  const { exitCode, output, left } = await npmStart(["optimise"]);

  expect(exitCode).toBe(1);
  expect(output).toMatch(/no example called "optimise"[\s\S]*Usage:/);
  expect(left).toEqual([]);
});
