// Finding programs and starting bash, where Windows differs. The system is a parameter, so that Linux can test it.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { UserError } from "../errors.ts";

type System = Pick<NodeJS.Process, "platform" | "env">;

const GET_BASH = "Install Git for Windows, which has bash, or run pi inside WSL.";
const WSL_LAUNCHER = /[\\/](system32|sysnative|windowsapps)[\\/](.*[\\/])?(bash|wsl)(\.exe)?$/i;
const SCRIPT_VARIABLE = "WIGGUM_SCRIPT";

/** Every file that the name could start, the likeliest first. A name with a slash is not looked for on the PATH. */
export function findPrograms(name: string, { platform, env }: System = process): string[] {
  const folders = /[\\/]/.test(name) ? [""] : (env.PATH ?? "").split(delimiter).filter(Boolean);
  const endings = platform === "win32" ? [".exe", ".cmd", ""] : [""];
  return folders.flatMap((folder) => endings.map((ending) => join(folder, name + ending))).filter(existsSync);
}

/** For a host that has no shell of pi's. On Windows, the first `bash` on the PATH is often WSL's launcher. */
export function findBash(system: System = process): string {
  if (system.platform !== "win32") return "bash";
  const besideGit = findPrograms("git", system).map((git) => join(git, "..", "..", "bin", "bash.exe"));
  const found = [...besideGit.filter(existsSync), ...findPrograms("bash", system)];
  const bash = found.find((path) => !WSL_LAUNCHER.test(path));
  if (bash) return bash;
  throw new UserError(`A goal's checks run in bash, and there is none for Windows on the PATH. ${GET_BASH}`);
}

/** WSL's launcher runs a command on another system, which gets none of our variables and whose processes we cannot end. */
export function refuseWslLauncher(shell: string, platform = process.platform): void {
  if (platform !== "win32" || !WSL_LAUNCHER.test(shell)) return;
  throw new UserError(
    `pi's shell is ${shell}, which starts WSL, and a goal's checks cannot be run through that. ${GET_BASH} ` +
      "If pi's shellPath names this shell, change it.",
  );
}

/**
 * What to put after bash's `-c`, and the variables that go with it. Bash for Windows silently cuts an argument at about
 * 8 KB, or at a line's end if it has no blank, so a check would pass on its first part alone.
 */
export function passScript(
  script: string,
  platform = process.platform,
): { argument: string; env: Record<string, string> } {
  if (platform !== "win32") return { argument: script, env: {} };
  const argument = `eval "unset ${SCRIPT_VARIABLE}; \${${SCRIPT_VARIABLE}?}"`;
  return { argument, env: { [SCRIPT_VARIABLE]: script } };
}
