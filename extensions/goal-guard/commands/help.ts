// One screen of 80 by 24, with room left for pi's editor.

import { type Command, command, operandsOf } from "./command.ts";

const HEAD = `/goal [flags] "what you want"   draft a goal, and work until it is proved
  --check CMD  --scope GLOB  --protect GLOB  --tests GLOB  --base REF
  --iterations N  --time 2h  --cost USD  --tokens N  --template NAME  --plan
  --commit  --isolate  --queue  --race N  --workers A,B  --fallback MODEL
  --writable PATH  --share PORT  --hidden DIR  --hidden-check CMD  --fresh`;
const COLUMN = 31;

export const help = command({
  name: "help",
  description: "This screen",

  async run(_, { commands }) {
    const label = (each: Command): string => [each.name, ...operandsOf(each)].join(" ").replace("[N]", "N");
    const rows = commands.flatMap((first) => {
      const { name, description, help: text = description.replace(/^./, (letter) => letter.toLowerCase()) } = first;
      if (typeof text !== "string" || name === "help") return [];
      const others = commands.filter((other) => typeof other.help === "object" && other.help.beside === name);
      return `${`/goal ${[first, ...others].map(label).join(" | ")}`.padEnd(COLUMN)} ${text}`;
    });
    const body = [HEAD, ...rows, "Add --json for scripts. Tab completes."].join("\n");
    return { card: { tone: "info", title: "pi-goal-guard", body }, json: { version: 1, help: body } };
  },
});
