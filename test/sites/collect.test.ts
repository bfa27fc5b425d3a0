import { execSync } from "node:child_process";
import { expect, test } from "vitest";
import { beginCollecting } from "../../extensions/goal-guard/sites/collect.ts";
import { scratchDir } from "../support/repo.ts";

test("only the plain files that a command has written inside the site are brought back", () => {
  const site = scratchDir();
  const outside = scratchDir();
  execSync("echo old > stale.png; echo old > again.png", { cwd: site });
  const paths = ["stale.png", "again.png", "new.png", "absent.png", "link.png", "out/far.png", "pipe.png"];
  const finish = beginCollecting(site, paths);
  const links = `echo far > "${outside}/far.png"; ln -s "${outside}/far.png" link.png; ln -s "${outside}" out`;
  execSync(`echo newer > again.png; echo new > new.png; mkfifo pipe.png; ${links}`, { cwd: site });
  const found = [...finish()].map(([path, { bytes }]) => `${path} ${bytes}`.trim());
  expect(found).toEqual(["again.png newer", "new.png new"]);
});
