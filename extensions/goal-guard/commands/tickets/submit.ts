// Hands a goal over: --isolate, --queue and --race.

import { mkdirSync, realpathSync } from "node:fs";
import { delimiter, join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { orNothing, UserError } from "../../errors.ts";
import { searchDotenv } from "../../folder/dotenv.ts";
import { mendHome } from "../../folder/home/home.ts";
import { requireCommittable } from "../../folder/repo/commit.ts";
import type { Handover, HiddenFlags } from "../../goal/request/request.ts";
import { newRunId } from "../../ledger/ledger.ts";
import { outsidePlaceOf, worktreesDir } from "../../paths.ts";
import { listTickets, saveTicket, type Ticket, type Worktree, withQueueLock } from "../../queue/ticket.ts";
import { mostCost } from "../../queue/view.ts";
import { findFallbackModel } from "../../run/context.ts";
import { findUnfinishedRun } from "../../run/resume.ts";
import { readSettings } from "../../settings.ts";
import { claimBranch, planBranch } from "../../sites/branch.ts";
import { decideFencing } from "../../sites/fence/grants.ts";
import { describeSharing } from "../../sites/fence/sharing.ts";
import { chooseSiteRoot } from "../../sites/private/isolated.ts";
import { findRoot } from "../../snapshots/tracked.ts";
import type { Card } from "../../text/card.ts";
import { joined, money, oneLine } from "../../text/format.ts";
import { mask } from "../../text/secrets.ts";
import { keepHidden } from "../../verify/hidden.ts";
import type { Caller, Reply } from "../command.ts";
import { modelsFor } from "../session.ts";
import { follow } from "./follow.ts";

type Handed = Pick<Ticket, "request" | "goal"> & { hidden?: HiddenFlags };

const NAME = { words: 4, chars: 28 };
const FILLER = /^(a|an|the|to|of|in|for|and|that|please)$/;

export async function submit({ request, goal, hidden }: Handed, handover: Handover, caller: Caller): Promise<Reply> {
  const { host } = caller;
  const { isolate, queue, workers } = handover;
  const fix = "Plan first; then give /goal start the flags.";
  if (request.plan) throw new UserError(`--plan stops for you to read, so it cannot be handed over. ${fix}`);
  const home = realpathSync(host.cwd);
  const flag = isolate ? "--isolate" : "--commit";
  const root = await (isolate || request.commit ? requireCommittable(home, flag) : findRoot(home));
  const settings = readSettings(host.env, home);
  const { worker, judges } = await modelsFor(host, settings, new AbortController().signal);
  // Now, and not hours later when its turn comes.
  findFallbackModel(request, worker);
  const flags = workers.map(host.night.flagsFor);
  const fencing = await decideFencing(settings, request);
  const env = {
    WIGGUM_JUDGE_MODEL: settings.judgeModel ?? judges[0]?.name ?? "",
    WIGGUM_DISABLE: [...settings.disabled].join(","),
    WIGGUM_WRITABLE: settings.writable.join(delimiter),
  };
  await searchDotenv({ cwd: home, root });
  const title = oneLine(mask(goal?.title ?? request.text), 80);
  const talk = goal ? [] : worker.talk();

  const tickets = await withQueueLock(home, async () => {
    const made: Ticket[] = [];
    const isTaken = (name: string): boolean => [...listTickets(home), ...made].some((ticket) => ticket.name === name);
    for (const [at, own] of flags.entries()) {
      const kept = hidden && keepHidden(host.agentDir, { cwd: home, root }, hidden);
      const wanted = joined([chooseName(title), flags.length > 1 && String.fromCharCode(97 + at)], "-");
      const worktree = isolate ? await planWorktree(home, root, wanted, isTaken) : undefined;
      // Tickets are ordered by their ids, which tell the millisecond.
      const id = await sleep(2).then(newRunId);
      made.push({
        ...{ v: 1, id, title, home, goal, talk, worktree, hidden: kept, queued: queue },
        name: worktree?.branch.replace("goal/", "") ?? (isTaken(wanted) ? `${wanted}-${id.slice(-4)}` : wanted),
        request: { ...request, ...(isolate && { commit: true }) },
        after: orNothing(() => (caller.session.active?.context ? findUnfinishedRun(home)?.id : undefined)),
        race: flags.length > 1 ? (made[0]?.id ?? id) : undefined,
        launch: { flags: own, env },
        ...{ stage: "waiting", at: new Date().toISOString() },
      });
    }
    // A later pi looks for goals to take up only where it finds .wiggum/.
    mendHome(home);
    // The ticket comes first, so that no crash leaves a branch which nothing speaks for.
    for (const { worktree } of made.map(saveTicket)) if (worktree) await claimBranch(root, worktree);
    return made;
  });
  host.observer.show(receiptCard(tickets, home, isolate ? describeSharing(fencing, root, home) : []));
  return follow(tickets, caller);
}

/** Lower-case ASCII, which is safe as a branch, a folder and a word of a command. */
function chooseName(title: string): string {
  const unaccented = title.normalize("NFKD").replace(/\p{M}/gu, "");
  const words = unaccented.toLowerCase().match(/[a-z\d]+/g) ?? [];
  const telling = words.filter((word) => !FILLER.test(word)).slice(0, NAME.words);
  while (telling.length > 1 && telling.join("-").length > NAME.chars) telling.pop();
  const name = telling.join("-").slice(0, NAME.chars);
  return /^[a-z]/.test(name) ? name : joined(["goal", name], "-");
}

async function planWorktree(home: string, repo: string, name: string, isTaken: (name: string) => boolean) {
  const { branch, spare } = await planBranch(repo, name, isTaken);
  const root = chooseSiteRoot(worktreesDir(home), branch.replace("goal/", ""), repo);
  const cwd = join(root, relative(repo, home));
  // Its records then lie here, and not in a git directory that goes with the worktree.
  mkdirSync(outsidePlaceOf(cwd), { recursive: true, mode: 0o700 });
  return { branch, spare, root, cwd, state: "none" } satisfies Worktree;
}

function receiptCard(tickets: Ticket[], home: string, sharing: string[]): Card {
  const [first] = tickets;
  const what = tickets.length > 1 ? `A race of ${tickets.length}` : first?.queued ? "Queued" : "Isolated";
  const lines = [
    ...tickets.map(({ name, worktree }) => `--run ${name}${worktree ? `, on the branch ${worktree.branch}` : ""}`),
    ...sharing,
    `All that is handed over and unfinished can cost at most ${money(mostCost(listTickets(home)))}.`,
  ];
  return { tone: "info", title: `${what}: ${first?.title}`, body: joined(lines) };
}
