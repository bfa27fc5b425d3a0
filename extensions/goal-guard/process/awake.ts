// An idle Mac goes to sleep, and a run that was left overnight would stand still until morning.

import { spawn } from "node:child_process";

/** Keeps a Mac from idle sleep until the returned function is called, or this process ends. The display may still sleep. */
export function keepAwake({ platform, env }: Pick<NodeJS.Process, "platform" | "env"> = process): () => void {
  if (platform !== "darwin") return () => {};
  const child = spawn("caffeinate", ["-i", "-w", String(process.pid)], { env, stdio: "ignore" });
  // Without caffeinate, a run only takes longer.
  child.on("error", () => {}).unref();
  return () => void (child.pid && child.kill());
}
