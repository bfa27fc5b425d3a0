// The file that the judge's pi is told to load.

import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import { loadParts } from "../load.ts";

export default async function loadJudge(pi: ExtensionAPI): Promise<void> {
  const parts = await loadParts();
  (await parts.judge()).registerJudge(pi);
}
