// A mounted folder can be emptied, but not removed. So that `rm -rf node_modules && npm install` still works, a site with
// overlays gets an `rm` and a `mkdir` that take an emptied one for gone. For any other path they are the system's own.

import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { findPrograms } from "../../process/windows.ts";
import { shellWord } from "../../text/escape.ts";
import type { Policy } from "./policy.ts";

/** What each runs when an argument is a mounted folder, or holds one. */
const SCRIPTS = {
  rm: `{ said=$(LC_ALL=C "$program" "$@" 2>&1 >&3); } 3>&1 && exit
[ -n "$said" ] || exit 1
printf %s "$said" | grep -v 'esource busy$' >&2 && exit 1
exit 0`,
  mkdir: 'exec "$program" -p "$@"',
};

/** Returns the variables that put them first on the PATH. */
export function writeStandIns({ layout, temp }: Policy): Record<string, string> {
  const mounted = (layout?.layers ?? []).flatMap(({ at, upper }) => (upper ? shellWord(at) : []));
  if (mounted.length === 0) return {};
  const bin = join(temp, ".bin");
  mkdirSync(bin);
  for (const [name, script] of Object.entries(SCRIPTS)) {
    const text = `#!/bin/sh
program=${shellWord(findPrograms(name)[0] ?? `/bin/${name}`)}
meets_mount() {
  for folder in ${mounted.join(" ")}; do
    while [ -n "$folder" ]; do
      for given; do [ "$given" -ef "$folder" ] && return; done
      folder=\${folder%/*}
    done
  done
  false
}
meets_mount "$@" || exec "$program" "$@"
${script}\n`;
    writeFileSync(join(bin, name), text, { mode: 0o755 });
  }
  return { PATH: bin + delimiter + process.env.PATH };
}
