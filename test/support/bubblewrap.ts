import { writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { findAbility } from "../../extensions/goal-guard/sites/fence/fence.ts";
import { scratchDir } from "./repo.ts";

export const MOUNTS = (await findAbility()).method === "namespaces";
export const NO_GRANTS = { writable: [], share: [], isLifted: false };

function refuse(...programs) {
  const bin = scratchDir();
  for (const program of programs)
    writeFileSync(join(bin, program), "#!/bin/sh\necho refused >&2; exit 1\n", { mode: 0o755 });
  vi.stubEnv("PATH", bin + delimiter + process.env.PATH);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** For the rest of the test, bubblewrap is as in a container that forbids it. */
export const withoutBubblewrap = () => refuse("bwrap");

/** For the rest of the test, Landlock cannot be used either. */
export const withoutFence = () => refuse("bwrap", "perl");
