// `mode: goal` proves a goal, and leaves its commits in a bundle. `mode: publish`, in another job, pushes them unopened.

import { existsSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { UserError } from "../extensions/goal-guard/errors.ts";
import { userGit } from "../extensions/goal-guard/snapshots/git.ts";
import { oneLine } from "../extensions/goal-guard/text/format.ts";
import { inOwnFolder, post, readVariable, requireInput } from "./github.ts";
import { runGoalGuard } from "./project.ts";

const NAME = "github-actions[bot]";
const EMAIL = "41898282+github-actions[bot]@users.noreply.github.com";
const IDENTITY = {
  GIT_AUTHOR_NAME: NAME,
  GIT_AUTHOR_EMAIL: EMAIL,
  GIT_COMMITTER_NAME: NAME,
  GIT_COMMITTER_EMAIL: EMAIL,
};

const bundleFile = (): string => inOwnFolder("result", "work.bundle");
const reportFile = (): string => inOwnFolder("result", "report.md");

/** For its artifact and its branch: `goals/lint.md` is `lint`, and `goals/web/lint.md` is `web-lint`. */
export function nameGoal(): string {
  const path = requireInput("goal").replace(/^(\.\/)?(goals\/)?|\.md$/g, "");
  return path.replace(/[^\p{L}\p{N}_]+/gu, "-");
}

export async function runGoal(): Promise<number> {
  requireInput("judge-model");
  const words = ["start", `./${requireInput("goal")}`, "--commit", "--", "--model", requireInput("worker-model")];
  const { exitCode, report } = await runGoalGuard(words, IDENTITY);
  writeFileSync(reportFile(), report);
  const git = userGit(process.cwd());
  const start = readVariable("GITHUB_SHA");
  // A goal that was met already has made no commit.
  if (exitCode === 0 && (await git.text(["rev-parse", "HEAD"])) !== start)
    await git.bytes(["bundle", "create", bundleFile(), "HEAD", `^${start}`]);
  return exitCode;
}

export async function publishGoal(): Promise<number> {
  if (!existsSync(bundleFile())) {
    console.log("The goal was not proved, or was met already, so there is nothing to publish.");
    return 0;
  }
  const repository = readVariable("GITHUB_REPOSITORY");
  const remote = `${readVariable("GITHUB_SERVER_URL")}/${repository}`;
  Object.assign(process.env, {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "http.extraHeader",
    GIT_CONFIG_VALUE_0: `Authorization: Basic ${btoa(`x-access-token:${requireInput("token")}`)}`,
  });
  // A new bare repo has no hook, no setting and no file of the worker's.
  const git = userGit(mkdtempSync(inOwnFolder("repo-")));
  await git.bytes(["init", "--bare"]);
  await git.bytes(["fetch", "--depth=1", remote, readVariable("GITHUB_SHA")]);
  await git.bytes(["fetch", bundleFile(), "HEAD:refs/heads/work"]);
  // Named by its commit, so that running the job again pushes and opens nothing twice.
  const head = `goal/${nameGoal()}-${await git.text(["rev-parse", "--short=8", "work"])}`;
  await git.bytes(["push", remote, `work:refs/heads/${head}`]);

  const title = oneLine(await git.text(["log", "-1", "--format=%s", "work"]), 200);
  const pull = { title, head, base: readVariable("GITHUB_REF_NAME"), body: readFileSync(reportFile(), "utf8") };
  const { status, text } = await post(`${readVariable("GITHUB_API_URL")}/repos/${repository}/pulls`, pull);
  if (status !== 201 && !(status === 422 && text.includes("already exists"))) {
    const fix = "In the repository's settings, allow Actions to create pull requests.";
    throw new UserError(
      `${head} is pushed, but GitHub refused its pull request. ${fix} It says: ${oneLine(text, 300)}`,
    );
  }
  console.log(`The pull request of ${head} is open.`);
  return 0;
}
