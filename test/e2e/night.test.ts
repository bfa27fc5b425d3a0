// An isolated run in a real pi of its own.

import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { findHolder } from "../../extensions/goal-guard/folder/home/lock.ts";
import { listTickets, ticketDir } from "../../extensions/goal-guard/queue/ticket.ts";
import { GREET, greets } from "../support/night.ts";
import { identified } from "../support/repo.ts";
import { bash, done, eventually, hang, onEachLine } from "../support/world.ts";

const GATE = `export default (pi) => pi.on("tool_call", ({ input }) =>
  input.command?.includes("forbidden") ? { block: true, reason: "The project's gate says no." } : undefined);\n`;

onEachLine("a night", (world, line) => {
  test("a run outlives its terminal behind the project's gate, and a later pi takes it up after a kill", async () => {
    const w = identified(
      await world({
        goal: GREET,
        files: { ".pi/extensions/gate.js": GATE },
        worker: [bash("touch forbidden"), bash("true"), hang, ...greets],
        judge: done("greeting.txt"),
      }),
    );
    const trusted = line.version.startsWith("0.") ? [] : ["--approve"];
    const first = w.rpc(...trusted);
    first.type("/goal start --isolate");
    await eventually(() => first.events.some(({ widgetLines }) => widgetLines?.[0]?.startsWith("greet: ")));
    await first.quit("SIGKILL");
    await eventually(() => w.requests("worker").length === 3);
    expect(w.requests("worker")[1].news).toContain("The project's gate says no.");
    process.kill(findHolder(ticketDir(listTickets(w.cwd)[0])), "SIGKILL");

    const second = w.rpc(...trusted);
    await second.notice(/Goal done/);
    expect(w.exists("greeting.txt")).toBe(false);
    await eventually(() => second.events.at(-1).widgetKey === "goal-night" && !second.events.at(-1).widgetLines);
    second.type("/goal land");
    await second.notice(/Landed: greet/);
    expect([w.read("greeting.txt"), existsSync(listTickets(w.cwd)[0].worktree.root)]).toEqual(["hello\n", false]);
  });

  test("--api-key reaches the provider that it was given for, and no other", async () => {
    const w = identified(await world({ goal: GREET }));
    const seen = new Set();
    const server = createServer(({ url, headers }, reply) => {
      seen.add(`${url.split("/")[1]} ${headers.authorization}`);
      reply.writeHead(401).end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const file = join(w.env.PI_CODING_AGENT_DIR, "models.json");
    const { providers } = JSON.parse(readFileSync(file, "utf8"));
    for (const name of ["one", "two"])
      providers[name] = { ...providers.scripted, baseUrl: `http://127.0.0.1:${server.address().port}/${name}` };
    writeFileSync(file, JSON.stringify({ providers }));
    await w.pi("--model", "one/worker", "--api-key", "given", "-p", "/goal start --workers one/worker,two/worker");
    expect([...seen].sort()).toEqual(["one Bearer given", "two Bearer scripted"]);
  });
});
