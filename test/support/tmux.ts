// pi's real TUI in a tmux server of its own, to be typed at and read as a user would.

import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { eventually, isAlive } from "./world.ts";

export const HAS_TMUX = spawnSync("tmux", ["-V"]).status === 0;

/** Starts the pi of a world, and resolves once it takes input. */
export async function openTui({ command, cwd, env }, { columns = 80, rows = 40 } = {}) {
  const dir = mkdtempSync(join(tmpdir(), "tmux-"));
  const tmux = (...args) =>
    execFileSync("tmux", ["-u", "-S", join(dir, "socket"), "-f", "/dev/null", ...args], {
      cwd,
      env: { ...env, LANG: "C.UTF-8", LC_ALL: "C.UTF-8" },
      encoding: "utf8",
    });
  // pi draws its editor before it starts the extensions. This one is loaded after ours, and tells when both have.
  const [ready, marker] = [join(dir, "ready.js"), join(dir, "ready")];
  const mark = `writeFileSync(${JSON.stringify(marker)}, "")`;
  writeFileSync(
    ready,
    `import { writeFileSync } from "node:fs"; export default (pi) => pi.on("session_start", () => ${mark});`,
  );
  const size = ["-x", String(columns), "-y", String(rows)];
  const pid = Number(
    tmux("new-session", "-d", "-P", "-F", "#{pane_pid}", ...size, process.execPath, ...command, "-e", ready),
  );
  // If pi crashes, its last words stay to be read.
  tmux("set-option", "remain-on-exit", "on");
  onTestFinished(async () => {
    tmux("kill-server");
    await eventually(() => !isAlive(pid));
    rmSync(dir, { recursive: true, force: true });
  });

  const screen = (...options) => tmux("capture-pane", "-p", ...options).trimEnd();
  const until = (holds, what) =>
    eventually(
      () => {
        const text = screen();
        return holds(text) && text;
      },
      () => `The screen never ${what}:\n${screen()}`,
    );
  const tui = {
    screen,
    /** The ids of the processes that pi has started. */
    children: () => spawnSync("pgrep", ["-P", String(pid)], { encoding: "utf8" }).stdout.match(/\d+/g) ?? [],
    /** Resolves to the screen. */
    sees: (pattern) => until((text) => pattern.test(text), `showed ${pattern}`),
    loses: (pattern) => until((text) => !pattern.test(text), `lost ${pattern}`),
    press: (...keys) => tmux("send-keys", ...keys),
    type: (text) => tmux("send-keys", "-l", "--", text),
    /** Pasted whole, so that no menu of completions is still open from half a word. */
    enter(text) {
      tui.type(`\x1b[200~${text}\x1b[201~\r`);
    },
  };
  await until((text) => /worker/.test(text) && existsSync(marker), "got ready");
  return tui;
}
