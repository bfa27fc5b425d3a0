// A check that is hard to end.

import { check } from "../project.ts";

export const IGNORED = { ".gitignore": "*.local\n", "notes.md": "Notes.\n", "test/a.js": "1;\n" };
/** Quick at sealing; after the work, it ignores TERM and forks, until go.local exists. name.local names its job. */
export const STUBBORN = check(
  "slow",
  `test -f greeting.txt -a ! -f go.local || exit 0; trap '' TERM; sh -c 'echo "$0" > name.local; sleep 600; :' "stubborn $PWD" & wait`,
);
