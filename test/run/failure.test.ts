import { expect, test } from "vitest";
import { UserError } from "../../extensions/goal-guard/errors.ts";
import { buildErrorEnding } from "../../extensions/goal-guard/run/reasons.ts";
import { GitError } from "../../extensions/goal-guard/snapshots/git.ts";

test.each([
  new GitError("fatal: sha1 file 'index.lock' write error. Out of diskspace"),
  new GitError("fatal: unable to write loose object file: No space left on device"),
  new GitError("fatal: Unable to write new index file"),
  new GitError("fatal: Unable to create 'index.lock': Disk quota exceeded"),
  Object.assign(new Error("write failed"), { code: "ENOSPC" }),
])("a failed write names its cause and the fix: %s", (error) => {
  expect(buildErrorEnding(error)).toEqual({
    outcome: "error",
    reason: `A file could not be written: ${error.message}. Free some disk space, or make .wiggum/ writable.`,
  });
});

test.each([new GitError("fatal: bad object"), new Error("429 quota exceeded"), new UserError("Permission denied")])(
  "another error is not blamed on the disk: %s",
  (error) => expect(buildErrorEnding(error)).toEqual({ outcome: "error", reason: error.message }),
);
