import { findAttempt, requireFiles } from "../ledger/ledger.ts";
import { AttemptsJson } from "../report/attempts.ts";
import { ATTEMPT, type Command, command, RUN } from "./command.ts";
import { appendToRun, replyWithAttempts } from "./records.ts";

function definePinCommand(pinned: boolean, about: Pick<Command, "name" | "description" | "json">): Command {
  return command({
    ...about,
    positional: { attempt: ATTEMPT },
    flags: { run: RUN },
    run: async (args, caller) =>
      appendToRun(about.name, args.run, caller, async ({ ledger, record, snapshots }) => {
        const attempt = findAttempt(ledger, args.attempt);
        if (pinned) await requireFiles(snapshots, attempt);
        if (pinned !== Boolean(attempt.pinned)) record({ type: "pinned", attempt: attempt.id, pinned });
        const title = `Attempt ${attempt.id} is ${pinned ? "pinned, so /goal prune keeps its files" : "not pinned"}.`;
        return replyWithAttempts(caller.host.cwd, ledger, [attempt], { tone: "info", title });
      }),
  });
}

export const pin = definePinCommand(true, {
  name: "pin",
  description: "Keep an attempt from being pruned",
  json: { pin: AttemptsJson },
});

export const unpin = definePinCommand(false, {
  name: "unpin",
  description: "Let an attempt be pruned",
});
