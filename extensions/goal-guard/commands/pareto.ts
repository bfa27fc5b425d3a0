import { z } from "zod";
import { listContenders, listObjectives, listParetoFront } from "../ledger/queries.ts";
import { AttemptsJson, attemptTable } from "../report/attempts.ts";
import { plural } from "../text/format.ts";
import { command, RUN } from "./command.ts";
import { findRecords, formatRowOverflow, listCard, MOST_ROWS, replyWithAttempts } from "./records.ts";

export const pareto = command({
  name: "pareto",
  readsRecords: true,
  description: "The attempts that no other beats on every objective",
  flags: { run: RUN },
  json: { pareto: AttemptsJson.extend({ objectives: z.array(z.string()) }) },

  async run({ run }, { host }) {
    const { cwd, ledger } = findRecords(host.cwd, run);
    const front = listParetoFront(ledger.state);
    const objectives = listObjectives(ledger.state);
    const ids = objectives.map(({ id }) => id);
    const reply = (title: string, lines: unknown[] = []) =>
      replyWithAttempts(cwd, ledger, front, listCard(title, lines), { objectives: ids });
    if (objectives.length === 0) return reply("This run has no objective, so it has no Pareto front.");
    if (front.length === 0) return reply("No measured attempt passes every check and constraint.");
    return reply(`Pareto front: ${front.length} of ${plural(listContenders(ledger.state).length, "sound attempt")}`, [
      `Better is: ${objectives.map(({ id, direction }) => `${direction} ${id}`).join(", ")}`,
      ...attemptTable(ledger.state, front.slice(0, MOST_ROWS), ids),
      formatRowOverflow(front),
    ]);
  },
});
