// After a crash in mid-swap, the user's files come back as soon as pi next starts in that folder.

import type { ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import { explainError } from "../../errors.ts";
import { findFolderOwner } from "../../folder/home/lock.ts";
import { openFolder } from "../../folder/open.ts";
import { registerCards } from "./cards.ts";
import { createOutlet } from "./output.ts";
import { readPiSettings } from "./version.ts";

export async function recoverSwappedFiles(pi: ExtensionAPI, ctx: ExtensionContext): Promise<void> {
  // The swap of a living run is no crash.
  if (findFolderOwner(ctx.cwd)) return;
  registerCards(pi);
  const { show } = createOutlet(pi, ctx, true);
  try {
    const folder = await openFolder(ctx.cwd, () => readPiSettings(ctx).shell, show);
    await folder.swaps.settle().finally(folder.unlock);
  } catch (error) {
    show({ tone: "bad", title: `Files are still swapped out after a crash: ${explainError(error)}` });
  }
}
