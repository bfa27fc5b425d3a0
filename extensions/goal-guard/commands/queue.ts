import { z } from "zod";
import { buildMorningCard } from "../queue/morning.ts";
import { describeTickets, listCurrentTickets, TicketJson } from "../queue/view.ts";
import { command, jsonOrCard } from "./command.ts";
import { listCard } from "./records.ts";

export const queue = command({
  name: "queue",
  description: "List the isolated and queued goals",
  json: { queue: z.object({ version: z.literal(1), runs: z.array(TicketJson) }) },

  async run(_, { host }) {
    const runs = describeTickets(listCurrentTickets(host.cwd));
    const hint = '/goal --queue "…" and /goal --isolate "…" hand a goal over.';
    const makeCard = () => (runs.length ? buildMorningCard(runs) : listCard("Nothing is queued or isolated.", [hint]));
    return jsonOrCard({ version: 1, runs }, makeCard);
  },
});
