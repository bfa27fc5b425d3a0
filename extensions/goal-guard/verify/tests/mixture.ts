// A mixture of old and new files, in the private site.

import { listBuilds } from "../../metric/sample.ts";
import { runCheck } from "../../process/check.ts";
import { bindRunner, type LaidFile } from "../../sites/site.ts";
import type { Tree } from "../../snapshots/snapshots.ts";
import type { VerifyContext } from "../findings.ts";

/** A tree, and files to lay over it. */
export interface Mixture {
  tree: Tree;
  files?: Record<string, LaidFile>;
}

export async function prepareMixture({ state, privateSite }: VerifyContext, { tree, files }: Mixture): Promise<void> {
  await privateSite.prepare(tree, { files });
  // A build that fails shows in the check.
  for (const build of listBuilds(state.goal?.metrics ?? [])) await runCheck(build, bindRunner(privateSite, tree));
}
