// How soon the built goal-guard command answers, beside a Node that does nothing.

import { cpSync, statSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { ROOT } from "../../examples/scripted/pi.ts";
import { done, inOrder, notDone, say, write } from "../../examples/scripted/replies.ts";
import { median } from "../../extensions/goal-guard/metric/stats/summary.ts";
import { runDir } from "../../extensions/goal-guard/paths.ts";
import { listTickets, saveTicket, ticketLedger, workFolder } from "../../extensions/goal-guard/queue/ticket.ts";
import type { Stage } from "../soak/stage.ts";
import { count, type Row, within } from "./row.ts";

const WAITING = 50;
const ITERATIONS = 12;
const BUILT = join(ROOT, "dist", "js");

export async function commandStartUp(stage: Stage, rounds: number): Promise<Row[]> {
  execaSync(process.execPath, [join(ROOT, "scripts", "build.js"), "--no-types"]);
  // Users have no cache but the one that the command keeps itself.
  const env = { ...stage.env, NODE_COMPILE_CACHE: undefined };
  const event = JSON.stringify({ hook_event_name: "Stop", cwd: stage.cwd });
  const time = (...args: string[]): number =>
    execaSync(process.execPath, args, { cwd: stage.cwd, env, extendEnv: false, input: event }).durationMs;

  function rowOf(what: string, ...words: string[]): Row {
    // The first pair fills the caches.
    const pairs = Array.from({ length: rounds + 1 }, () => ({
      bare: time("-e", "0"),
      ours: time(join(BUILT, "goal-guard.js"), ...words),
    })).slice(1);
    const beside = { what: "node -e 0", value: median(pairs.map(({ bare }) => bare)) };
    return within(3, { what, unit: "ms", value: median(pairs.map(({ ours }) => ours)), beside });
  }

  stage.reset({ "goal.md": "Make greeting.txt say hello.\n" });
  const rows = [
    rowOf("`goal-guard status --json`, with no goal", "status", "--json"),
    rowOf("`goal-guard hook`, with no goal", "hook"),
  ];
  stage.server.scripts.worker = inOrder(write({ "greeting.txt": "hello\n" }), say("Done."));
  stage.server.scripts.judge = done("greeting.txt", "hello");
  await reach(stage, "start goal.md");
  rows.push(rowOf("`goal-guard status --json`, after a run", "status", "--json"));

  stage.reset({ "goal.md": "Make greeting.txt say hello.\n" });
  stage.git("config", "user.name", "Bench");
  stage.git("config", "user.email", "bench@example.com");
  const versions = Array.from({ length: ITERATIONS }, (_, at) => write({ "greeting.txt": `hello ${at}\n` }));
  const refusals = versions.slice(1).map(() => notDone("CONTINUE", "The greeting is not yet right. ".repeat(40)));
  stage.server.scripts.worker = inOrder(...versions.flatMap((version) => [version, say("Done.")]));
  stage.server.scripts.judge = inOrder(...refusals, done("greeting.txt", "hello"));
  await reach(stage, "start --isolate goal.md");
  const bytes = multiplyTicket(stage, WAITING);
  const what = `with ${WAITING} goals waiting, each with a ledger of ${count(bytes / 1000)} kB`;
  return [
    ...rows,
    rowOf(`\`goal-guard status\`, ${what}`, "status"),
    rowOf(`\`goal-guard queue --json\`, ${what}`, "queue", "--json"),
  ];
}

async function reach(stage: Stage, input: string): Promise<void> {
  const { failed, all } = await stage.goal(input);
  if (failed) throw new Error(`The goal failed: ${all}`);
}

/** Copies the stage's one ticket and its ledger until there are `total`. Returns the ledger's size. */
function multiplyTicket({ cwd, env }: Stage, total: number): number {
  // An isolated run's records are in pi's folder.
  process.env.PI_CODING_AGENT_DIR = env.PI_CODING_AGENT_DIR;
  const [ticket] = listTickets(cwd);
  if (!ticket) throw new Error("The goal has left no ticket.");
  const locate = (id: string): string => runDir(workFolder(ticket), id);
  for (let at = 1; at < total; at++) {
    const { id } = saveTicket({ ...ticket, id: `${ticket.id}${at}`, name: `${ticket.name}-${at}` });
    cpSync(locate(ticket.id), locate(id), { recursive: true });
  }
  return statSync(ticketLedger(ticket)).size;
}
