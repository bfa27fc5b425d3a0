// The project of the night's soak: a dirty tree, a goal that writes many files, and the soak's own reading of both.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { bash, done, draft, say } from "../../examples/scripted/replies.ts";
import { isClosed, listTickets, readRunState, type Ticket } from "../../extensions/goal-guard/queue/ticket.ts";
import { describeTicket } from "../../extensions/goal-guard/queue/view.ts";
import type { Stage } from "./stage.ts";

/** Enough that a kill can fall between two of them. */
const PARTS = Array.from({ length: 100 }, (_, at) => `parts/${at}.txt`);
const POEM = "one\ntwo\nthree\nfour\nfive\nsix\n";
const CRITERIA = [{ type: "check", id: "parts", run: "test -f parts/99.txt && ! test -f gone.txt" }];
const GOAL = `---\n${JSON.stringify({ criteria: CRITERIA })}\n---\n# Write the parts\n\nWrite the parts.\n`;
export const WORK = `mkdir -p parts; for n in {0..99}; do echo parts/$n.txt > parts/$n.txt; done; sed -i s/one/ONE/ poem.txt; rm -f gone.txt`;

export interface NightProject {
  tickets(): Ticket[];
  /** The name of the run that may land. */
  winner(): string | undefined;
  /** The command that goes on. */
  resume(): string;
  editAsUser(): void;
  /** The files once the goal has landed. */
  expectLanded(): Record<string, string | undefined>;
  standing(): "as before" | "landed" | "mixed";
  gitFaults(): string[];
}

export function nightProject(stage: Stage): NightProject {
  const { cwd, server, env } = stage;
  function tickets(): Ticket[] {
    // The records of a worktree lie in the stage's agent folder, and the other line of pi has another.
    process.env.PI_CODING_AGENT_DIR = env.PI_CODING_AGENT_DIR;
    return listTickets(cwd);
  }
  const views = () => tickets().map((ticket) => ({ ...describeTicket(ticket), stage: ticket.stage }));
  stage.reset({ "poem.txt": POEM, "gone.txt": "gone\n", ".gitignore": "node_modules/\n" });
  stage.git("config", "user.name", "Soak");
  stage.git("config", "user.email", "soak@example.com");
  stage.write({ "staged.txt": "staged\n", "new.txt": "new\n", "node_modules/dep/a.js": "1\n" });
  stage.git("add", "staged.txt");
  const gitState = (): string => stage.git("ls-files", "--stage") + stage.git("rev-parse", "HEAD");
  const [before, gitBefore] = [filesIn(cwd), gitState()];

  server.scripts.judge = done("parts/0.txt");
  server.scripts.worker = ({ news }) => {
    if (!tickets().some((ticket) => readRunState(ticket)?.goal)) return draft(GOAL);
    return news.includes("written-all") ? say("Done.") : bash(`${WORK}; echo written-$(echo all)`);
  };

  function expectLanded(): Record<string, string | undefined> {
    const { "gone.txt": _, ...kept } = before;
    const parts = Object.fromEntries(PARTS.map((path) => [path, `${path}\n`]));
    return { ...kept, ...parts, "poem.txt": before["poem.txt"]?.replace("one", "ONE") };
  }

  return {
    tickets,
    expectLanded,
    winner: () => views().find(({ state, stage }) => state === "done" && stage === "halted")?.name,
    resume() {
      const halted = views().find(({ stage }) => stage === "halted");
      return halted ? `resume --run ${halted.name}` : "resume";
    },
    editAsUser() {
      before["poem.txt"] = POEM.replace("six", "SIX");
      stage.write({ "poem.txt": before["poem.txt"] });
    },
    standing() {
      const now = filesIn(cwd);
      return isDeepStrictEqual(now, before) ? "as before" : isDeepStrictEqual(now, expectLanded()) ? "landed" : "mixed";
    },
    gitFaults() {
      const named = tickets().map(({ worktree }) => worktree?.branch);
      const branches = stage.git("branch", "--list", "--format=%(refname:short)", "goal/*").split("\n").filter(Boolean);
      const listed = stage.git("worktree", "list").trim().split("\n").slice(1);
      const open = tickets().filter((ticket) => !isClosed(ticket) || existsSync(ticket.worktree?.root ?? ""));
      return [
        ...(gitState() === gitBefore ? [] : ["tree: the user's index or HEAD has changed"]),
        ...[...listed, ...open.map(({ name }) => name)].map((name) => `worktree left: ${name}`),
        ...branches.filter((branch) => !named.includes(branch)).map((branch) => `branch of no run: ${branch}`),
      ];
    },
  };
}

export function filesIn(cwd: string, folder = ""): Record<string, string> {
  const entries = readdirSync(join(cwd, folder), { withFileTypes: true });
  return Object.assign(
    {},
    ...entries
      .filter(({ name }) => name !== ".git" && name !== ".wiggum")
      .map((entry) => {
        const path = join(folder, entry.name);
        return entry.isDirectory() ? filesIn(cwd, path) : { [path]: readFileSync(join(cwd, path), "utf8") };
      }),
  );
}
