// A night of three goals for the soak: one that writes many files, one `--after` it that rewrites the same line, and
// one that stands alone. They land together and are taken back, again and again.

import { isDeepStrictEqual } from "node:util";
import { bash, done, say } from "../../examples/scripted/replies.ts";
import { filesIn, type NightProject, nightProject, WORK } from "./night-project.ts";
import type { Stage } from "./stage.ts";

const GOALS = [
  { name: "parts", flags: "--isolate", check: "test -f parts/99.txt", work: WORK, cited: "parts/0.txt" },
  {
    name: "verse",
    flags: "--after parts",
    check: "grep ONE! poem.txt",
    work: "sed -i 's/ONE$/ONE!/' poem.txt",
    cited: "poem.txt",
  },
  { name: "notes", flags: "--isolate", check: "test -f notes.txt", work: "echo notes > notes.txt", cited: "notes.txt" },
];

export interface NightOfThree extends NightProject {
  /** Yields the command that hands each goal over, once the models are ready for it. */
  handOver(): Generator<string>;
  /** What differs from the start in the user's index, HEAD and branch. */
  undoFaults(): string[];
  countCommits(): number;
}

export function nightOfThree(stage: Stage): NightOfThree {
  const { cwd, server } = stage;
  const project = nightProject(stage);
  const start = stage.git("rev-parse", "HEAD").trim();
  return {
    ...project,
    *handOver() {
      for (const { name, flags, check, work, cited } of GOALS) {
        const front = JSON.stringify({ criteria: [{ type: "check", id: "works", run: check }] });
        stage.write({ ".wiggum/goal.md": `---\n${front}\n---\n# ${name}\n\nWrite the ${name}.\n` });
        server.scripts.judge = done(cited);
        server.scripts.worker = ({ news }) =>
          news.includes("written-all") ? say("Done.") : bash(`${work}; echo written-$(echo all)`);
        yield `start ${flags}`;
      }
    },
    standing() {
      const first = project.expectLanded();
      const landed = { ...first, "poem.txt": first["poem.txt"]?.replace("ONE", "ONE!"), "notes.txt": "notes\n" };
      if (isDeepStrictEqual(filesIn(cwd), landed)) return "landed";
      return project.standing() === "as before" ? "as before" : "mixed";
    },
    undoFaults: () => project.gitFaults().filter((fault) => fault.startsWith("tree")),
    countCommits: () => Number(stage.git("rev-list", "--count", `${start}..HEAD`)),
  };
}
