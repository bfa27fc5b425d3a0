// pi's own tools, and those of its subagents, inside the fence.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { EXTENSION } from "../../examples/scripted/pi.ts";
import { MOUNTS, withoutBubblewrap } from "../support/bubblewrap.ts";
import { GREET, greets } from "../support/night.ts";
import { identified, writeFiles } from "../support/repo.ts";
import {
  bash,
  besideExtension,
  call,
  done,
  eventually,
  hang,
  listProcesses,
  onEachLine,
  say,
  write,
} from "../support/world.ts";

onEachLine("the fence", (world, line) => {
  const fenced = test.skipIf(!MOUNTS);

  fenced("holds for the worker's shell and file tools, and for a subagent's", async () => {
    const subagent = [line.cli, "-e", EXTENSION, "-p", "--model", "scripted/second", "Help"];
    const args = besideExtension(`import { execFileSync } from "node:child_process";
      export default (pi) => pi.registerTool({
        name: "helper", label: "helper", description: "Helps.", parameters: { type: "object", properties: {} },
        async execute() {
          execFileSync(process.execPath, ${JSON.stringify(subagent)}, { stdio: "ignore" });
          return { content: [{ type: "text", text: "Helped." }], details: {} };
        } });`);
    const slips = [bash("sh harm.sh"), write({ "~/notes.txt": "spoilt" })];
    const w = await world({
      ...{ goal: GREET, args, files: { "harm.sh": "echo spoilt > ~/notes.txt\n" } },
      worker: [...slips, call("helper", {}), ...greets],
      second: [...slips, say("Tried.")],
      judge: done("greeting.txt"),
    });
    writeFiles(w.home, { "notes.txt": "mine" });
    const result = await w.goal("start");
    expect([result.exitCode, readFileSync(join(w.home, "notes.txt"), "utf8")], result.all).toEqual([0, "mine"]);
    expect(w.requests("worker")[1].news).toMatch(/Read-only file system.*this run is fenced/s);
    for (const model of ["worker", "second"]) expect(w.requests(model)[2].news).toContain("outside this run's fence");
    // The model is sent its own command again, and not the wrapped one.
    expect(JSON.stringify(w.requests("worker").at(-1))).not.toContain("nsenter");
  });

  fenced("shows an isolated worker's file tools what its shell sees", async () => {
    const w = identified(
      await world({ goal: GREET, files: { ".gitignore": "node_modules/\n" }, judge: done("greeting.txt") }),
    );
    w.write(Object.fromEntries(Array.from({ length: 250 }, (_, at) => [`node_modules/p/${at}.js`, `PACKAGE-${at}`])));
    const note = `/tmp/goal-note-${process.pid}`;
    w.script("worker", [
      call("read", { path: "node_modules/p/7.js" }),
      write({ [note]: "BY-TOOL" }),
      bash(`cat ${note}; echo BY-SHELL > ${note}`),
      call("read", { path: note }),
      write({ [join(w.cwd, "greeting.txt")]: "hello\n" }),
      say("Done."),
    ]);
    const result = await w.goal("start --isolate");
    expect([result.exitCode, w.exists("greeting.txt")], result.all).toEqual([0, false]);
    expect(w.requests("worker").at(-1).text).toMatch(/PACKAGE-7.*BY-TOOL.*BY-SHELL/s);
    expect(w.requests("worker").at(-1).text).not.toContain("/proc/");
  });

  fenced.each(["namespaces", "landlock"])("ends the worker's jobs when pi is killed, with %s", async (method) => {
    if (method === "landlock") withoutBubblewrap();
    const nap = `sleep 601.${process.pid}`;
    const hidden = method === "namespaces" ? "env -i" : "";
    const w = await world({ goal: GREET, worker: [bash(`${hidden} setsid ${nap} > /dev/null 2>&1 &`), hang] });
    const pi = w.goal("start");
    await eventually(() => w.requests("worker").length === 2 && listProcesses(nap).length);
    pi.kill("SIGKILL");
    await eventually(() => listProcesses(nap).length + listProcesses(w.cwd).length === 0);
  });
});
