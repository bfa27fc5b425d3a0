// Opens a goal's pull request, and keeps the proof in its description current. Each call may be repeated after a crash.

import { z } from "zod";
import { parseReference } from "../../goal/request/reference.ts";
import { paragraphs } from "../../text/format.ts";
import { isClosed, listBuiltOn, type Ticket } from "../ticket.ts";
import { getJson, listPages, sendJson } from "./gh.ts";
import type { Outgoing } from "./outgoing.ts";
import type { PullRequest } from "./record.ts";

const Pull = z.object({
  number: z.number(),
  html_url: z.string(),
  state: z.string(),
  merged_at: z.string().nullable(),
  body: z.string().nullable(),
  head: z.object({ sha: z.string() }),
  base: z.object({ sha: z.string(), ref: z.string() }),
});
export type Pull = z.infer<typeof Pull>;

/** People and bots write in the description too. Only what stands between these is ours. */
const buildMarkers = ({ id }: Ticket) => ({ start: `<!-- goal ${id} -->`, end: `<!-- end of goal ${id} -->` });

/** A crash may have come between its opening and our record of that. An older one may have had the same branch. */
export async function findPull(ticket: Ticket, { repo, number, branch, tip }: PullRequest): Promise<Pull | undefined> {
  if (number) return getJson(repo, `/pulls/${number}`, Pull);
  if (!tip) return undefined;
  const pulls = await listPages(repo, "/pulls", Pull.array(), {
    state: "all",
    head: `${repo.name.split("/")[0]}:${branch}`,
  });
  return pulls.find(({ state, body }) => state === "open" || body?.includes(buildMarkers(ticket).start));
}

/** Opens the pull request, if there is none yet. */
export async function writePull(ticket: Ticket, record: PullRequest, outgoing: Outgoing): Promise<Pull> {
  const { repo, branch } = record;
  const { start, end } = buildMarkers(ticket);
  const issue = parseReference(ticket.request.text);
  const closes = issue?.host === repo.host && `Closes ${issue.name}#${issue.number}`;
  const ours = paragraphs([start, closes, outgoing.proof, `This is the proof of ${outgoing.commit}.`, end]);
  const pull = await findPull(ticket, record);
  if (!pull) {
    const earlier = listBuiltOn(ticket).find((each) => !isClosed(each) && each.pullRequest?.url);
    const base = earlier?.pullRequest?.branch ?? record.base;
    return sendJson(repo, "POST", "/pulls", { title: outgoing.title, head: branch, base, body: ours }, Pull);
  }
  const old = pull.body ?? "";
  const from = old.indexOf(start);
  const to = old.lastIndexOf(end);
  const body =
    from >= 0 && to > from ? old.slice(0, from) + ours + old.slice(to + end.length) : paragraphs([old, ours]);
  return body === old ? pull : sendJson(repo, "PATCH", `/pulls/${pull.number}`, { body }, Pull);
}
