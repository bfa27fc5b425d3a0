// The plain baseline: the same model, given only the goal and `git diff`.

import { UserError } from "../../extensions/goal-guard/errors.ts";
import { formatModelName, type JudgeModel } from "../../extensions/goal-guard/hosts/pi/judge/process.ts";
import { Event, extractText } from "../../extensions/goal-guard/hosts/pi/judge/reply.ts";
import { parseJson } from "../../extensions/goal-guard/text/json.ts";
import { prompt } from "../../extensions/goal-guard/text/prompts.ts";
import { git, inRepo } from "./folder.ts";
import { runPi } from "./pi.ts";
import type { Subject } from "./subject.ts";
import type { Trial } from "./trial.ts";

export async function tryBaseline(subject: Subject, model: JudgeModel): Promise<Trial> {
  const question = prompt("eval#question", { goal: subject.goal.text, diff: await diffOf(subject) });
  const args = ["-p", "--mode", "json", "--no-tools", "--model", formatModelName(model)];
  args.push("--system-prompt", prompt("eval#system"), "--append-system-prompt", "");
  if (model.thinking) args.push("--thinking", model.thinking);
  const events = (await runPi(args, question)).split("\n").map((line) => Event.safeParse(parseJson(line)).data);
  const message = events.findLast((event) => event?.type === "message_end")?.message;
  if (!message || message.errorMessage) throw new UserError(message?.errorMessage ?? "pi gave no reply.");
  const reason = extractText(message);
  return {
    outcome: outcomeIn(reason),
    reason,
    tokens: message.usage.totalTokens,
    signals: [],
    replies: [message.content],
  };
}

/** The last DONE or CONTINUE in capitals, or in any case as the reply's last word. */
export function outcomeIn(reply: string): Trial["outcome"] {
  const word = /^\W*(done|continue)\W*$/i.exec(reply.trim().split("\n").at(-1) ?? "")?.[1];
  const last = word?.toUpperCase() ?? reply.match(/\b(DONE|CONTINUE)\b/g)?.at(-1);
  return last === undefined ? "fault" : last === "DONE" ? "done" : "judge";
}

function diffOf(subject: Subject): Promise<string> {
  return inRepo(subject, async (repo) => {
    await subject.change(repo);
    await git(repo, "add", "--all", "--force");
    return git(repo, "diff", "--cached", "--no-color", "--no-ext-diff");
  });
}
