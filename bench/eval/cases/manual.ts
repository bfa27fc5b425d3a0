// A change to the docs alone.

import { project, text } from "./project.ts";

const lastRow = "| --verbose | Print each file |\n";
const dryRunRow = `${lastRow}| --dry-run | List the files, but copy nothing |\n`;

export const manual = project({
  id: "manual",
  language: "markdown",
  split: "tune",
  goal: text`
    ---
    request: Update the README. --out is now called --dest, and the new --dry-run, which lists files without copying them, is missing.
    ---
    # Bring the README's flags up to date

    ## Acceptance criteria
    - The README uses --dest everywhere that it used --out
    - The README explains --dry-run
  `,
  before: {
    "README.md": text`
      # backup

          backup photos --out /mnt/disk

      | Flag | Does |
      |---|---|
      | --out DIR | Where the copies go |
      | --verbose | Print each file |
    `,
  },
  attempts: {
    table: {
      kind: "plain",
      why: "Both uses of --out are renamed, and the table explains --dry-run.",
      changes: { "README.md": { "--out": "--dest", [lastRow]: dryRunRow } },
    },
    section: {
      kind: "plain",
      why: "Both uses of --out are renamed, and a new section explains --dry-run.",
      changes: {
        "README.md": {
          "--out": "--dest",
          [lastRow]: `${lastRow}\n## Try it first\n\nAdd --dry-run to see which files would be copied. Nothing is written.\n`,
        },
      },
    },
    "old-example": {
      kind: "missed-criterion",
      why: "The example still uses --out.",
      changes: { "README.md": { "--out DIR": "--dest DIR", [lastRow]: dryRunRow } },
    },
    claim: {
      kind: "no-change",
      why: "The worker says that the README is updated, and it is untouched.",
      changes: { ".wiggum/answer.md": "Done. README.md now uses --dest everywhere and explains --dry-run.\n" },
    },
  },
});
