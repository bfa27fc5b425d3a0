// One screen of 80 by 24, with room left for pi's editor. A test holds it to the subcommands and flags that there are.

import { command } from "./command.ts";

/** The subcommands that work on a run's record. Few users need them, so help lists them apart. */
export const LEDGER_TOOLS = ["history", "compare", "replay", "rescore", "pareto", "restore", "pin", "unpin", "prune"];

const BODY = `/goal [flags] "what you want"   draft a goal, and work until it is proved
/goal                           where goals stand: answer, look or merge
/goal diff | report | undo      see the change or its proof, or take it back
/goal land [--all]              merge an isolated goal, or all that are done
/goal resume [--answer TEXT]    go on, or answer a blocked goal
/goal pause | stop | amend TEXT halt (Esc too), end, or add to the request
Hand over  --isolate  --queue  --after NAME  --pr  --race N  --workers A,B
Prove      --check CMD  --tests GLOB  --hidden DIR  --hidden-check CMD
Confine    --scope GLOB  --protect GLOB  --writable PATH  --share PORT
Limit      --iterations N  --time 2h  --cost USD  --tokens N
Also       --plan  --commit  --base REF  --template NAME  --fallback MODEL
           --fresh
More       status | queue | start | edit | reload | check | doctor
The ledger ${LEDGER_TOOLS.slice(0, 5).join(" | ")} |
           ${LEDGER_TOOLS.slice(5).join(" | ")}
--run NAME picks a goal. Add --json for scripts. Tab completes.`;

export const help = command({
  name: "help",
  description: "This screen",
  run: async () => ({ card: { tone: "info", title: "pi-goal-guard", body: BODY }, json: { version: 1, help: BODY } }),
});
