// A check: a command that must exit 0.

import { z } from "zod";
import { UserError } from "../../errors.ts";
import { type CheckResult, couldNotRun } from "../../process/check.ts";
import { prompt } from "../../text/prompts.ts";
import { Duration, exitCodes, Id, keys, Shell, Switch } from "../values.ts";
import { criterionType } from "./type.ts";

export const check = criterionType({
  schema: keys({
    type: z.literal("check"),
    id: Id.optional(),
    run: Shell,
    timeout: Duration.optional(),
    must_fail_first: Switch.optional(),
    known_failures: Switch.optional(),
    pending_exit_codes: exitCodes(1).optional(),
  }),
  parts(id, settings) {
    if (settings.must_fail_first && settings.known_failures) {
      const clash = "`known_failures` would excuse the very failure that `must_fail_first` asks for";
      throw new UserError(`In the check ${id}, ${clash}. Make them two checks: the reproduction, and the whole suite.`);
    }
    return { checks: [{ id, ...settings }] };
  },

  refusal({ id, run, must_fail_first }, dryRun, earlier) {
    const { exitCode = 0, output, status } = dryRun;
    if (couldNotRun(dryRun)) return prompt("draft#cannot-run", { id, run, exitCode, output });
    // A reproduction that was red when first sealed may well be green by the time of an amendment.
    const wasRed = earlier?.checks.some((old) => old.run === run && old.must_fail_first);
    if (!must_fail_first || wasRed) return undefined;
    const isRed = status === "failed" || status === "timeout";
    if (!isRed) return prompt(earlier ? "criteria#not-red-on-old" : "draft#must-fail", { id, run });
    const line = findMisfire(dryRun);
    return line && prompt("draft#misfire", { id, run, line });
  },
});

const NOTHING_RAN = [
  /\bno tests? (ran|found|files? found|(were )?(found|collected|matched|executed)|target named|suite found)/i,
  /^ERROR: (file or directory )?not found: |^collected 0 items$|^Ran 0 tests\b|\b\d+ deselected in \d/m,
  /^AttributeError: (type object|module) '[\w.]+' has no attribute '[Tt]est\w*'/m,
  /^Could not find '|\bMissing script: |\bNo rule to make target\b|\bcan't open file '|: No module named \w+$/m,
  /\bsh: 0: cannot open /,
];
const MISUSED = /^(ERROR: )?usage: |\b(unknown|unrecognized|unexpected|invalid|bad) (option|argument|flag)s?\b/im;
/** A test that did run may well quote any of the above. */
const TESTS_RAN =
  /\b[1-9]\d* (failed|failing)\b|^(# |ℹ )fail [1-9]|^not ok |^--- FAIL|^FAILED \(failures=|AssertionError/m;
const MISSING = /Cannot find module '([^']+)'|No module named '([\w.]+)'/;

/** Finds the output line that shows that a command failed without trying anything: its test is missing, or it is misused. */
export function findMisfire({ run, output }: CheckResult): string | undefined {
  const missing = MISSING.exec(output);
  const name = missing?.[1] ?? missing?.[2] ?? "";
  // What the code under test lacks may be the very fault. What the command itself names is not.
  const isNamed = run.split(/[\s"']+/).some((word) => word && `/${name}`.endsWith(`/${word.replace(/^\.\//, "")}`));
  if (missing && isNamed && !TESTS_RAN.test(output)) return missing[0];
  const signs = TESTS_RAN.test(output) ? [] : [...NOTHING_RAN, MISUSED];
  return output.split("\n").find((line) => signs.some((sign) => sign.test(line)));
}
