// An issue as the request. It is read once, when the goal is given, so no later edit reaches the run unseen.

import { z } from "zod";
import { UserError } from "../../errors.ts";
import type { Request } from "../../goal/goal.ts";
import { parseReference } from "../../goal/request/reference.ts";
import type { Observer } from "../../live-run.ts";
import { asData } from "../../text/escape.ts";
import { formatList, joined, oneLine, paragraphs, plural } from "../../text/format.ts";
import { prompt } from "../../text/prompts.ts";
import { mask } from "../../text/secrets.ts";
import {
  Authored,
  formatComment,
  hasWriteAccess,
  keepVisible,
  listComments,
  nameAuthor,
  splitByAuthor,
} from "./comments.ts";
import { getJson, runGh } from "./gh.ts";
import type { Repo } from "./record.ts";
import { findRepo } from "./remote.ts";

const MOST_CHARS = 60_000;

const Issue = Authored.extend({
  number: z.number(),
  title: z.string(),
  state: z.string(),
  html_url: z.string(),
  pull_request: z.unknown().optional(),
});

/** gh would send an enterprise token to any host that it is given, so a URL counts only on one that the user has set up. */
async function isGitHub(host: string): Promise<boolean> {
  if (host === "github.com" || host === process.env.GH_HOST?.toLowerCase()) return true;
  const asked = await runGh(["config", "get", "--host", host, "user"]).catch(() => undefined);
  return asked?.failed === false && asked.stdout !== "";
}

/** Returns any other request as it is. */
export async function readIssue(request: Request, cwd: string, observer: Observer, canAsk: boolean): Promise<Request> {
  const reference = parseReference(request.text);
  if (!reference || (reference.host && !(await isGitHub(reference.host)))) return request;
  const { host, name, number, words } = reference;
  const repo: Repo = host && name ? { host, name } : { ...(await findRepo(cwd)), ...(name && { name }) };
  const issue = await getJson(repo, `/issues/${number}`, Issue);
  const url = issue.html_url;
  if (issue.pull_request)
    throw new UserError(`${url} is a pull request, and no issue. Say in words what is to be done.`);

  const { writers, others } = await splitByAuthor(repo, await listComments(repo, number));
  const title = oneLine(mask(keepVisible(issue.title)), 200);
  const text = mask(paragraphs([title, keepVisible(issue.body), ...writers.map(formatComment)]));
  if (text.length > MOST_CHARS)
    throw new UserError(`${url} is over ${MOST_CHARS} characters long. Put what matters in a file, and name the file.`);

  const isByWriter = await hasWriteAccess(repo, issue);
  const strangers = formatList(new Set(others.map(nameAuthor)), 5);
  const notes = joined([
    others.length > 0 && `Left out: ${plural(others.length, "comment")} by ${strangers}, with no known right to write.`,
    issue.state === "closed" && "The issue is closed.",
    !isByWriter &&
      `${nameAuthor(issue)} wrote the issue and can edit it, with no known right to write to ${repo.name}.`,
  ]);
  observer.show({
    tone: isByWriter ? "info" : "warning",
    title: `The request is ${url}`,
    body: paragraphs([notes, text]),
  });
  const question = `${nameAuthor(issue)} wrote this issue, and may have edited it. Work on it as it is shown above?`;
  if (!isByWriter && canAsk && !(await observer.confirm(question, new AbortController().signal)))
    throw new UserError("The issue was not confirmed, so nothing was started.");

  const asked = joined([prompt("pull-request#resolve", { url }), words]);
  return {
    ...request,
    text: paragraphs([asked, prompt("pull-request#issue", { text: asData(text) })]),
    issue: { title, asked },
  };
}
