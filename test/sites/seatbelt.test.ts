// The profile for macOS, as text. Nothing here shows what macOS makes of it.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openSeatbelt } from "../../extensions/goal-guard/sites/fence/seatbelt.ts";
import { scratchDir } from "../support/repo.ts";

async function buildProfile(more = {}) {
  const home = scratchDir();
  const root = join(home, `it's "my" [app] $HOME`);
  const records = join(root, ".git", "wiggum");
  for (const name of ["runs", "goal"]) mkdirSync(join(records, name), { recursive: true });
  const { wrapper } = await openSeatbelt({
    ...{ root, cwd: root, temp: root, loopback: "users", writable: [root, join(records, "goal")] },
    ...{ readOnly: [records], records: [records], systemTemp: [], share: [], hidden: [], visible: [], caches: [] },
    ...(more.probe && { ...more, hidden: [home], visible: [join(home, ".nvm")] }),
  });
  const profile = wrapper[2];
  /** The folders of each rule that begins so. */
  const listPaths = (head) =>
    profile
      .split(/^(?=\()/m)
      .filter((rule) => rule.startsWith(`(${head}\n`))
      .flatMap((rule) => Array.from(rule.matchAll(/\(subpath (".*")\)/g), ([, path]) => JSON.parse(path)));
  return { home, root, records, wrapper, profile, listPaths };
}

test("a run's profile fences writes, and nothing else", async () => {
  const { root, records, wrapper, profile, listPaths } = await buildProfile();
  expect(wrapper).toEqual(["/usr/bin/sandbox-exec", "-p", profile]);
  expect(profile).toMatch(/^\(version 1\)\n\(allow default\)\n\(deny file-write\*\)\n/);
  expect(profile.match(/^\(deny (?!file-write).*/gm)).toBeNull();
  expect(listPaths("allow file-write*")).toEqual(["/dev", root, join(records, "goal")]);
  expect(listPaths("deny file-write*")).toEqual([join(records, "runs")]);
  // The last rule that matches decides.
  expect(profile.indexOf("(deny file-write*\n")).toBeGreaterThan(profile.indexOf("(allow file-write*\n"));
});

test("a probe's profile also hides the home folder, and leaves of the network only the loopback and its own sockets", async () => {
  const { home, root, profile, listPaths } = await buildProfile({ probe: { bins: [] } });
  expect(profile).toMatch(/^\(version 1\)\n\(allow default\)\n\(deny file-write\* network\* signal /);
  expect(listPaths("deny file-read*")).toEqual([home]);
  expect(listPaths("allow file-read*")).toEqual(expect.arrayContaining([join(home, ".nvm"), root]));
  expect(profile).toContain(`(allow network-bind (local unix-socket (subpath ${JSON.stringify(root)})))`);
  expect(profile.match(/^\(allow network-outbound \(remote ip.*/gm)).toEqual([
    '(allow network-outbound (remote ip "localhost:*"))',
  ]);
  expect(profile).not.toMatch(/allow network\*|no-sandbox/);
});
