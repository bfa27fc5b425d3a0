// Services in real pi: its shell tool reaches them, and they do not outlive it.

import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { bash, eventually, goalFile, hang, listProcesses, onEachLine } from "../support/world.ts";

onEachLine("a service", (world) => {
  test.each(["", "fence"])("serves the worker, and ends when pi is killed (disabled: '%s')", async (disabled) => {
    const name = randomUUID();
    const server = 'require("http").createServer((_, to) => to.end("served")).listen(process.env.PORT);';
    const w = await world({
      env: { WIGGUM_DISABLE: disabled },
      files: { "server.js": server },
      goal: goalFile({ services: [{ id: "web", run: `node server.js ${name}` }], env: { URL: "localhost:$PORT_WEB" } }),
      worker: [bash("curl -s $URL"), hang],
    });
    const pi = w.goal("start");
    await eventually(
      () => w.requests("worker").length === 2,
      () => "The worker has not run.",
      40_000,
    );
    expect(w.requests("worker")[1].news).toBe("served");
    expect(listProcesses(name)).not.toEqual([]);
    pi.kill("SIGKILL");
    await eventually(
      () => listProcesses(name).length === 0,
      () => "The service is still running.",
    );
  });
});
