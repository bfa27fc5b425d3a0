// `mode: gate`: `goal-guard check` on a pull request.

import { writeFileSync } from "node:fs";
import { z } from "zod";
import { UserError } from "../extensions/goal-guard/errors.ts";
import { readTextFile } from "../extensions/goal-guard/files.ts";
import { userGit } from "../extensions/goal-guard/snapshots/git.ts";
import { linesOf, oneLine, texts } from "../extensions/goal-guard/text/format.ts";
import { parseJson } from "../extensions/goal-guard/text/json.ts";
import { inOwnFolder, type PullRequest, post, readInput, readPullRequest, readVariable } from "./github.ts";
import { runGoalGuard } from "./project.ts";

const REVIEWS = `query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviews(last: 100, states: [APPROVED, COMMENTED]) { nodes { author { login } authorCanPushToRepository lastEditedAt body } }
  } }
}`;

const Review = z.object({
  author: z.object({ login: z.string() }).nullable(),
  authorCanPushToRepository: z.boolean(),
  lastEditedAt: z.string().nullable(),
  body: z.string(),
});
const Reviews = z.object({ reviews: z.object({ nodes: z.array(Review) }) });
const Answer = z.object({ data: z.object({ repository: z.object({ pullRequest: Reviews }) }) });

export async function prepareGate(): Promise<void> {
  if (readVariable("GITHUB_EVENT_NAME") !== "pull_request") throw new UserError("Run the gate `on: pull_request`.");
  const pull = readPullRequest();
  if ((await userGit(process.cwd()).text(["rev-parse", "HEAD"])) !== pull.head.sha)
    throw new UserError(
      "Check out the pull request's own last commit: give actions/checkout the `ref` that docs/reference/ci.md shows.",
    );
  writeFileSync(inOwnFolder("intent.md"), `${pull.title}\n\n${pull.body ?? ""}`);
  writeFileSync(inOwnFolder("accepted-by"), (await findAcceptor(pull)) ?? "");
}

/** Anyone who can write may edit another's review, so an edited one does not count. */
async function findAcceptor({ number, user, head }: PullRequest): Promise<string | undefined> {
  const [owner, name] = readVariable("GITHUB_REPOSITORY").split("/");
  const { text } = await post(readVariable("GITHUB_GRAPHQL_URL"), {
    query: REVIEWS,
    variables: { owner, name, number },
  });
  const reviews = Answer.safeParse(parseJson(text)).data?.data.repository.pullRequest.reviews.nodes;
  if (!reviews)
    throw new UserError(
      `The reviews could not be read. The job needs \`pull-requests: read\`. GitHub says: ${oneLine(text, 300)}`,
    );
  // REST calls an app `name[bot]`, and GraphQL `name`.
  const pullAuthor = user?.login.replace(/\[bot\]$/, "");
  const review = reviews.findLast(({ author, authorCanPushToRepository, lastEditedAt, body }) => {
    const accepts = linesOf(body).some((line) => line.trim() === `--accept ${head.sha}`);
    return accepts && authorCanPushToRepository && !lastEditedAt && author && author.login !== pullAuthor;
  });
  return review?.author?.login;
}

export async function runGate(): Promise<number> {
  const { base, head, user } = readPullRequest();
  const goal = readInput("goal");
  const check = readInput("check");
  const acceptor = readTextFile(inOwnFolder("accepted-by"));
  // For any other pull request, a missing key is an error, and never a gate that is quietly weaker.
  const getsNoSecrets = head.repo?.full_name !== readVariable("GITHUB_REPOSITORY") || user?.login === "dependabot[bot]";
  const words = texts([
    ...["check", goal && `./${goal}`, check && `--check=${check}`],
    ...[`--base=refs/remotes/origin/${base.ref}`, `--intent=${inOwnFolder("intent.md")}`],
    ...(acceptor ? [`--accept=${head.sha}`, `--accepted-by=${acceptor}`] : []),
    (getsNoSecrets || !readInput("judge-model")) && "--no-judge",
  ]);
  return (await runGoalGuard(words)).exitCode;
}
