// Hands a goal over: --isolate, --queue, --after and --race.

import { mkdirSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { orNothing, UserError } from "../../errors.ts";
import { searchDotenv } from "../../folder/dotenv.ts";
import { mendWiggumDir } from "../../folder/home/home.ts";
import { requireCommittable } from "../../folder/repo/ready.ts";
import type { Handover, HiddenFlags } from "../../goal/request/request.ts";
import { UNLIMITED } from "../../goal/values.ts";
import { newRunId } from "../../ledger/ledger.ts";
import { recordsDirOutsideRepo, worktreesDir } from "../../paths.ts";
import { requireEarlierGoal } from "../../queue/after.ts";
import { planPullRequest } from "../../queue/github/remote.ts";
import { listNames } from "../../queue/name.ts";
import {
  describeWait,
  isRunningOrDue,
  listTickets,
  saveTicket,
  type Ticket,
  type Worktree,
  withQueueLock,
} from "../../queue/ticket.ts";
import { sumCostLimits } from "../../queue/view.ts";
import { findUnfinishedRun } from "../../run/resume.ts";
import { findFallbackModel } from "../../run/worker/worker.ts";
import { readSettings } from "../../settings.ts";
import { claimBranch, planBranch } from "../../sites/branch.ts";
import { decideFencing } from "../../sites/fence/grants.ts";
import { describeSharing } from "../../sites/fence/sharing.ts";
import { chooseSiteRoot } from "../../sites/private/isolated.ts";
import { findRoot } from "../../snapshots/tracked.ts";
import type { Card } from "../../text/card.ts";
import { joined, money, oneLine } from "../../text/format.ts";
import { mask } from "../../text/secrets.ts";
import { keepHidden } from "../../verify/hidden-store.ts";
import type { Caller, Reply } from "../command.ts";
import { chooseModels } from "../session.ts";
import { followTickets } from "./follow.ts";
import { buildLaunchEnv } from "./launch-env.ts";
import { beginAsking } from "./questions.ts";

type Handed = Pick<Ticket, "request" | "goal"> & { hidden?: HiddenFlags };

export async function handOverGoal(
  { request, goal, hidden }: Handed,
  handover: Handover,
  caller: Caller,
): Promise<Reply> {
  const { host } = caller;
  const { workers } = handover;
  const fix = "Plan first; then give /goal start the flags.";
  if (request.plan) throw new UserError(`--plan stops for you to read, so it cannot be handed over. ${fix}`);
  const home = realpathSync(host.cwd);
  const earlier = handover.after === undefined ? undefined : requireEarlierGoal(home, handover.after);
  // A goal runs as the one that it is after does: in a site of its own, or in its turn in the user's folder.
  const isolate = handover.isolate || earlier?.worktree !== undefined;
  const queue = handover.queue || !isolate;
  const flag = handover.pr ? "--pr" : isolate ? "--isolate" : "--commit";
  const root = await (isolate || request.commit ? requireCommittable(home, flag) : findRoot(home));
  if (handover.pr && earlier && !earlier.pullRequest)
    throw new UserError(
      `${earlier.name} has no pull request, so --pr would publish its work too. Leave out --after, or --pr.`,
    );
  if (!handover.pr && earlier?.pullRequest && earlier.stage !== "landed")
    throw new UserError(`${earlier.name} goes to a pull request, and so must a goal that builds on it. Add --pr.`);
  const { pullRequest, start } = handover.pr ? await planPullRequest(home) : {};
  const settings = readSettings(host.env, home);
  const { worker, judges } = await chooseModels(host, settings, new AbortController().signal);
  // An unknown --fallback is refused now, and not hours later when the goal starts.
  findFallbackModel(request, worker);
  const flags = workers.map(host.night.flagsFor);
  const fencing = await decideFencing(settings, request);
  const env = buildLaunchEnv(host.env, home, judges[0]?.name);
  await searchDotenv({ cwd: home, root });
  const title = oneLine(mask(goal?.title ?? request.issue?.title ?? request.text), 80);
  const talk = goal ? [] : worker.talk();

  const tickets = await withQueueLock(home, async () => {
    const made: Ticket[] = [];
    const isTaken = (name: string): boolean => [...listTickets(home), ...made].some((ticket) => ticket.name === name);
    const names = listNames(goal?.title ?? request.text);
    const stem = names.find((name) => !isTaken(name) && !isTaken(`${name}-a`)) ?? names[0];
    for (const [at, own] of flags.entries()) {
      const kept = hidden && keepHidden(host.agentDir, { cwd: home, root }, hidden);
      const wanted = joined([stem, flags.length > 1 && String.fromCharCode(97 + at)], "-");
      const worktree = isolate ? await planWorktree(home, root, wanted, isTaken, start) : undefined;
      // Tickets are ordered by their ids, which tell the millisecond.
      const id = await sleep(2).then(newRunId);
      made.push({
        ...{ v: 1, id, title, home, goal, talk, worktree, pullRequest, hidden: kept, queued: queue },
        name: worktree?.branch.replace("goal/", "") ?? (isTaken(wanted) ? `${wanted}-${id.slice(-4)}` : wanted),
        request: { ...request, ...(isolate && { commit: true }), pr: handover.pr },
        after: orNothing(() => (caller.session.active?.context ? findUnfinishedRun(home)?.id : undefined)),
        buildsOn: earlier && [earlier.id],
        race: flags.length > 1 ? (made[0]?.id ?? id) : undefined,
        launch: { flags: own, env },
        ...{ stage: "waiting", at: new Date().toISOString() },
      });
    }
    // A later pi looks for goals to take up only where it finds .wiggum/.
    mendWiggumDir(home);
    // The ticket comes first, so that no crash leaves a branch which nothing speaks for.
    for (const { worktree } of made.map(saveTicket)) if (worktree) await claimBranch(root, worktree);
    beginAsking(made, root, judges[0], host);
    return made;
  });
  host.observer.show(buildReceiptCard(tickets, home, isolate ? describeSharing(fencing, root, home) : []));
  return followTickets(tickets, caller);
}

async function planWorktree(
  home: string,
  repo: string,
  name: string,
  isTaken: (name: string) => boolean,
  base?: string,
) {
  const { branch, spare } = await planBranch(repo, name, isTaken);
  const root = chooseSiteRoot(worktreesDir(home), branch.replace("goal/", ""), repo);
  const cwd = join(root, relative(repo, home));
  // Its records then lie here, and not in a git directory that goes with the worktree.
  mkdirSync(recordsDirOutsideRepo(cwd), { recursive: true, mode: 0o700 });
  return { branch, spare: base ?? spare, base, root, cwd, state: "none" } satisfies Worktree;
}

function buildReceiptCard(tickets: Ticket[], home: string, sharing: string[]): Card {
  const [first] = tickets;
  const what = tickets.length > 1 ? `A race of ${tickets.length}` : first?.queued ? "Queued" : "Isolated";
  const lines = [
    ...tickets.map(({ name, worktree }) => `--run ${name}${worktree ? `, on the branch ${worktree.branch}` : ""}`),
    first && describeWait(first),
    first?.pullRequest && `Once proved, it is pushed to ${first.pullRequest.repo.name} and gets a pull request.`,
    ...sharing,
    describeCost(listTickets(home)),
  ];
  return { tone: "info", title: `${what}: ${first?.title}`, body: joined(lines) };
}

/** A race is one goal, with one limit. */
function describeCost(tickets: Ticket[]): string | undefined {
  const count = new Set(tickets.filter(isRunningOrDue).map(({ race, id }) => race ?? id)).size;
  const most = sumCostLimits(tickets);
  const goals = count > 1 ? `These ${count} goals` : "This goal";
  if (most >= UNLIMITED) return `${goals} can cost any amount, as you have lifted a limit.`;
  return count ? `${goals} can cost up to ${money(most)}.` : undefined;
}
