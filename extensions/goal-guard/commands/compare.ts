// `diff` and `compare`: the difference between two of a run's trees.

import { explainMissingFiles, findSide } from "../ledger/ledger.ts";
import { treeBeforeWork } from "../ledger/state.ts";
import { AttemptsJson, collectPairedResults, describeResult, sideBySide } from "../report/attempts.ts";
import { Difference, diffLines, readDifference, unavailable } from "../report/difference.ts";
import { chooseTitle } from "../report/summary.ts";
import { oneLine } from "../text/format.ts";
import { ATTEMPT, command, RUN } from "./command.ts";
import { findRecords, listCard, openStoreReader, replyWithAttempts } from "./records.ts";

const MOST_LINES = { diff: 1000, compare: 60 };

export const diff = command({
  name: "diff",
  readsRecords: true,
  description: "Show what the run has changed",
  flags: { run: RUN },
  json: {
    diff: AttemptsJson.extend({
      diff: Difference,
      yours: Difference.optional().describe("The user's uncommitted edits that an isolated run's branch holds too."),
    }),
  },

  async run({ run }, { host }) {
    const { cwd, ledger } = findRecords(host.cwd, run);
    const { now } = ledger.state.trees;
    const untouched = treeBeforeWork(ledger.state);
    const reader = await openStoreReader(cwd);
    const change = await readDifference(reader, untouched, now);
    const users = ledger.state.commits.at(-1)?.users;
    const yours = users && (await readDifference(reader, users.from, users.to));
    const lines = [
      ...diffLines(change, MOST_LINES.diff),
      ...(yours
        ? ["Its branch also holds these uncommitted edits of yours:", ...diffLines(yours, MOST_LINES.diff)]
        : []),
    ];
    const card = listCard(`Changed by the run: ${chooseTitle(ledger.state)}`, lines);
    return replyWithAttempts(cwd, ledger, [], card, { diff: change, yours });
  },
});

export const compare = command({
  name: "compare",
  readsRecords: true,
  description: "Two attempts side by side",
  positional: { a: ATTEMPT, b: ATTEMPT },
  flags: { run: RUN },
  json: { compare: AttemptsJson.extend({ diff: Difference }) },

  async run(args, { host }) {
    const { cwd, ledger } = findRecords(host.cwd, args.run);
    const a = findSide(ledger, args.a);
    const b = findSide(ledger, args.b);
    const reader = await openStoreReader(cwd);
    const gone = (await explainMissingFiles(reader, a)) ?? (await explainMissingFiles(reader, b));
    const change = gone ? unavailable(gone) : await readDifference(reader, a.trees.now, b.trees.now);
    const lines = [
      ...[a, b].map(
        (one) => `#${one.id} ${describeResult(one)}${one.hypothesis && `: ${oneLine(one.hypothesis, 200)}`}`,
      ),
      ...sideBySide(
        [`#${a.id}`, `#${b.id}`],
        collectPairedResults(ledger.state, a),
        collectPairedResults(ledger.state, b),
      ),
      "",
      ...diffLines(change, MOST_LINES.compare),
    ];
    const title = `Attempt ${a.id} against attempt ${b.id}`;
    return replyWithAttempts(cwd, ledger, [a, b], { tone: "info", title, body: lines.join("\n") }, { diff: change });
  },
});
