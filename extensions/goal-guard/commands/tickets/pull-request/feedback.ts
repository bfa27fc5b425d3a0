// What comments and red CI do to a goal: they amend it, go to the user, or are left alone.

import { UserError } from "../../../errors.ts";
import { findSpentMeter } from "../../../ledger/limits.ts";
import { sortComments } from "../../../queue/github/amend.ts";
import { type CiJob, describeFailures, listRedOnBase } from "../../../queue/github/ci.ts";
import {
  type Comment,
  formatComment,
  listPullComments,
  nameAuthor,
  splitByAuthor,
} from "../../../queue/github/comments.ts";
import type { Pull } from "../../../queue/github/pull.ts";
import { writeActivity } from "../../../queue/mail.ts";
import { describeReachedLimit } from "../../../report/phase.ts";
import { asData } from "../../../text/escape.ts";
import { clip, formatList, paragraphs, plural } from "../../../text/format.ts";
import { prompt } from "../../../text/prompts.ts";
import { mask } from "../../../text/secrets.ts";
import {
  type Following,
  type FollowResult,
  haltFollowing,
  requireRunState,
  savePullRecord,
  sendBackToWorker,
  withFollowedRun,
} from "./following.ts";

const MOST_CHARS = { forModels: 25_000, forUser: 2000 };

export async function handleComments(following: Following, { number }: Pull): Promise<FollowResult | undefined> {
  const { repo, dismissed } = following.record;
  const heard = new Set([...dismissed, ...listAmendedKeys(following)]);
  const news = (await listPullComments(repo, number)).filter(({ key }) => !heard.has(key));
  const { writers, others } = await splitByAuthor(repo, news);
  const people = others.filter(({ user }) => user?.type === "User");
  const title = `Left for you to read: ${plural(people.length, "comment")} on #${number} by ${nameAuthors(people)}`;
  const body = "Only those who can write to the repo amend the goal.";
  if (people.length) following.host.observer.show({ tone: "info", title, body, result: true });
  dismissKeys(
    following,
    others.map(({ key }) => key),
  );
  if (writers.length === 0) return undefined;

  const batch = takeBatch(writers);
  const spent = await haltAtLimit(following, `${nameAuthors(batch)} has commented.`);
  if (spent) return spent;
  const keys = batch.map(({ key }) => key);
  const said = clip(mask(paragraphs(batch.map(formatComment))), MOST_CHARS.forModels);
  const text = prompt("pull-request#review", { comments: asData(said) });
  writeActivity(following.ticket, `reading the comments on #${number}`);
  const { reader, why } = await askWhoReads(following, asData(said));
  if (reader === "nobody") return dismissKeys(following, keys);
  if (reader === "worker")
    return sendBackToWorker(following, { text, keys, title: `Address the review by ${nameAuthors(batch)}` });
  return haltFollowing(
    following,
    { outcome: "blocked", reason: `${why}\n${clip(said, MOST_CHARS.forUser)}`, comments: text },
    keys,
  );
}

/** What does not fit waits for the next round. */
function takeBatch(comments: Comment[]): Comment[] {
  let chars = 0;
  return comments.filter((comment, at) => {
    chars += formatComment(comment).length + "\n\n".length;
    return at === 0 || chars <= MOST_CHARS.forModels;
  });
}

const nameAuthors = (comments: Comment[]): string => formatList(new Set(comments.map(nameAuthor)), 3);

function askWhoReads(following: Following, comments: string): ReturnType<typeof sortComments> {
  return withFollowedRun(following, async (context) => {
    const { judges } = await following.host.models(context.settings, following.signal);
    if (!judges[0]) throw new UserError("There is no judge to read the comments.");
    const close = () => Promise.allSettled(judges.map((judge) => judge.close()));
    return sortComments(context, judges[0], comments).finally(close);
  });
}

/** `jobs` are those of the pull request's head. */
export async function handleRedCi(following: Following, pull: Pull, jobs: CiJob[]): Promise<FollowResult | undefined> {
  const { repo, dismissed } = following.record;
  const keyOf = ({ name }: CiJob): string => `job ${pull.head.sha} ${name}`;
  const red = jobs.filter((job) => job.state === "red" && !dismissed.includes(keyOf(job)));
  if (red.length === 0) return undefined;
  const redOnBase = await listRedOnBase(repo, pull.base);
  const ours = red.filter(({ name }) => !redOnBase.includes(name));
  if (ours.length === 0) {
    const title = `Red on ${pull.base.ref} too, and so left alone: ${nameJobs(red)}`;
    following.host.observer.show({ tone: "warning", title, result: true });
    return dismissKeys(following, red.map(keyOf));
  }

  const keys = ours.map(keyOf);
  const amended = listAmendedKeys(following);
  const reason = `CI is red (${nameJobs(ours)}), and the worker found nothing to change. Run it again, or say what to do.`;
  if (keys.every((key) => amended.includes(key))) return haltFollowing(following, { outcome: "blocked", reason }, keys);
  const spent = await haltAtLimit(following, `CI is red: ${nameJobs(ours)}`);
  return (
    spent ??
    sendBackToWorker(following, {
      text: await describeFailures(repo, pull.head.sha, ours),
      keys,
      title: `Fix CI: ${nameJobs(ours)}`,
    })
  );
}

const nameJobs = (jobs: CiJob[]): string => formatList(new Set(jobs.map(({ name }) => name)), 3);

function listAmendedKeys(following: Following): string[] {
  return requireRunState(following).additions.flatMap(({ source }) => source?.keys ?? []);
}

function dismissKeys(following: Following, keys: string[]): undefined {
  if (keys.length) savePullRecord(following, { dismissed: [...following.record.dismissed, ...keys] });
}

/** Only the user's `resume` renews a limit. */
async function haltAtLimit(following: Following, news: string): Promise<FollowResult | undefined> {
  const meter = following.resumed?.outcome === "limit" ? undefined : findSpentMeter(requireRunState(following));
  return meter && haltFollowing(following, { outcome: "limit", reason: `${describeReachedLimit(meter)} ${news}` });
}
