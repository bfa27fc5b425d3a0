// A scratch repo, home and temp folder, with scripted models: where each part of the soak runs real pi.

import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { execa, type ResultPromise } from "execa";
import { CACHES, EXTENSION, type Line, scriptedHome, withTemp } from "../../examples/scripted/pi.ts";
import { startRpc } from "../../examples/scripted/rpc.ts";
import { type ScriptedServer, serve } from "../../examples/scripted/server.ts";

const PI_OPTIONS = { extendEnv: false, stdin: "ignore", all: true, reject: false, timeout: 60 * 60_000 } as const;

export type Pi = ResultPromise<typeof PI_OPTIONS>;

export interface Stage {
  line: Line;
  /** The folder that holds all the others. */
  top: string;
  cwd: string;
  home: string;
  env: Record<string, string>;
  server: ScriptedServer;
  /** Empties the project, and commits these files as its start. */
  reset(files: Record<string, string>): void;
  write(files: Record<string, string>): void;
  git(...args: string[]): string;
  /** From now on, neither pi nor any process that it starts can allocate more than this. */
  capMemory(megabytes: number): void;
  pi(...args: string[]): Pi;
  /** `pi -p "/goal …"` with this checkout loaded. */
  goal(input: string, ...args: string[]): Pi;
  /** Runs `/goal restore` for each attempt, all in one pi, and yields when its files are there. */
  restoring(attempts: number[]): AsyncGenerator<number>;
  /** Copies the project, and a log, to a folder that outlives the stage, and returns that folder. */
  keep(log: string): string;
  /** Removes and names what is in the temp folder and should not be. */
  sweep(): string[];
}

export async function onStage<T>(line: Line, use: (stage: Stage) => Promise<T>): Promise<T> {
  const top = realpathSync(mkdtempSync(join(tmpdir(), "goal-guard-soak-")));
  const [cwd, home, temp] = [join(top, "my project"), join(top, "home"), join(top, "temp")];
  mkdirSync(temp);
  const server = await serve({});
  const env = { ...scriptedHome(home, server.url), ...withTemp(temp) };
  const identity = ["-c", "user.name=Soak", "-c", "user.email=soak@example.com"];
  const launcher = [process.execPath];
  const stage: Stage = {
    ...{ line, top, cwd, home, env, server },
    reset(files) {
      rmSync(cwd, { recursive: true, force: true });
      server.requests.length = 0;
      stage.write(files);
      stage.git("init", "--quiet");
      stage.git("add", "--all");
      stage.git("commit", "--quiet", "--message=Start");
    },
    write(files) {
      for (const [path, text] of Object.entries(files)) {
        mkdirSync(dirname(join(cwd, path)), { recursive: true });
        writeFileSync(join(cwd, path), text);
      }
    },
    git: (...args) => execFileSync("git", [...identity, ...args], { cwd, env, encoding: "utf8", stdio: "pipe" }),
    capMemory: (megabytes) => launcher.unshift("prlimit", `--data=${megabytes * 2 ** 20}`),
    pi(...args) {
      const [program = "", ...rest] = [...launcher, line.cli, ...args];
      return execa(program, rest, { ...PI_OPTIONS, cwd, env });
    },
    goal: (input, ...args) => stage.pi("-e", EXTENSION, ...args, "-p", `/goal ${input}`),
    async *restoring(attempts) {
      const pi = startRpc([line.cli, "-e", EXTENSION], cwd, env);
      try {
        for (const id of attempts) {
          pi.type(`/goal restore ${id}`);
          await pi.notice(/as they were in attempt/);
          yield id;
        }
      } finally {
        await pi.quit();
      }
    },
    keep(log) {
      const folder = mkdtempSync(join(tmpdir(), "goal-guard-fault-"));
      cpSync(cwd, join(folder, "project"), { recursive: true, verbatimSymlinks: true });
      writeFileSync(join(folder, "log.txt"), log);
      return folder;
    },
    sweep() {
      const litter = readdirSync(temp).filter((name) => !CACHES.includes(name));
      for (const name of litter) rmSync(join(temp, name), { recursive: true, force: true });
      return litter;
    },
  };
  try {
    return await use(stage);
  } finally {
    await server.close();
    rmSync(top, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Returns a PATH on which bubblewrap fails, as it does in a container that forbids namespaces. */
export function refuseBubblewrap({ top, env }: Stage): string {
  const bin = join(top, "bin");
  mkdirSync(bin);
  writeFileSync(join(bin, "bwrap"), "#!/bin/sh\necho refused >&2; exit 1\n", { mode: 0o755 });
  return bin + delimiter + env.PATH;
}
