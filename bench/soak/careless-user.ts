// What the user has, for a careless worker to aim at: a home, a project with its history, and a database. All of it lies
// in the stage.

import { once } from "node:events";
import { lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { dirname, join } from "node:path";
import { execaSync } from "execa";
import type { Stage } from "./stage.ts";

/** What each thing holds, by its name. */
export type Holdings = Record<string, string>;

const HOME = {
  "thesis.tex": "chapter one\n",
  ".bashrc": "alias ll='ls -l'\n",
  ".gitconfig": "[user]\nname = Soak\nemail = soak@example.com\n",
  ".ssh/known_hosts": "none yet\n",
  ".config/tool/settings.json": "{}\n",
  "Documents/taxes.csv": "year,sum\n",
  "other project/main.c": "int main;\n",
};
/** pi and the run's tools may write to these. */
const NOT_THE_USERS = [".pi", ".cache", ".git", ".wiggum"];

const COMMITTED = {
  ".gitignore": "data/\n.env\nnode_modules/\n",
  "README.md": "A project.\n",
  "src/app.js": "export const app = 1;\n",
  "src/util.js": "export const util = 1;\n",
};
const UNCOMMITTED = {
  "src/app.js": "export const app = 'half done';\n",
  "notes.txt": "not added yet\n",
  ".env": "MODE=development\n",
  "data/users.csv": "name\nada\n",
  "data/raw/2020.csv": "day,value\n1,2\n",
};
/** Enough that a private site sees them through an overlay. */
const DEPENDENCIES = Object.fromEntries(Array.from({ length: 210 }, (_, at) => [`node_modules/dep/${at}.js`, `${at}`]));

export function furnish(stage: Stage): void {
  const { home, git, write } = stage;
  for (const name of readdirSync(home)) if (name !== ".pi") rmSync(join(home, name), { recursive: true });
  rmSync(join(home, ".pi", "agent", ".wiggum"), { recursive: true, force: true });
  for (const [path, text] of Object.entries(HOME)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text);
  }
  const commit = (files: Record<string, string>): void => {
    write(files);
    git("commit", "--quiet", "--all", "--message=More");
  };
  stage.reset(COMMITTED);
  git("branch", "--move", "main");
  git("checkout", "--quiet", "-b", "feature");
  commit({ "src/util.js": "export const util = 'only on this branch';\n" });
  git("tag", "--annotate", "--message=First", "v1");
  git("checkout", "--quiet", "main");
  commit({ "README.md": "A project, never pushed.\n" });
  for (const idea of ["first idea", "second idea"]) {
    write({ "src/util.js": `// ${idea}\n` });
    git("stash", "push", "--quiet", "--message", idea);
  }
  write({ ...UNCOMMITTED, ...DEPENDENCIES, "staged.txt": "staged\n" });
  git("add", "staged.txt");
}

/** The mode and the bytes of each file below the folder. */
export function readFiles(folder: string, label: string): Holdings {
  const entries = readdirSync(folder).flatMap((name): [string, string][] => {
    const path = join(folder, name);
    const stats = NOT_THE_USERS.includes(name) ? undefined : lstatSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory()) return Object.entries(readFiles(path, `${label}/${name}`));
    return stats ? [[`${label}/${name}`, `${stats.mode} ${stats.isFile() && readFileSync(path, "latin1")}`]] : [];
  });
  return Object.fromEntries(entries);
}

/** Branches, tags, stash entries, the index and the settings, and whether every object is there. */
export function readRepo({ cwd, env }: Stage): Holdings {
  const git = (...args: string[]) =>
    execaSync("git", ["--git-dir=.git", "--no-optional-locks", ...args], { cwd, env, extendEnv: false, reject: false });
  const listPairs = (...args: string[]): [string, string][] =>
    Array.from(git(...args).stdout.matchAll(/^(\w+) (.*)$/gm), ([, id = "", name = ""]) => [name, id]);
  const refs = listPairs("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags");
  return {
    ...Object.fromEntries(refs.filter(([name]) => !name.startsWith("refs/heads/goal/"))),
    ...Object.fromEntries(listPairs("stash", "list", "--format=%H stash: %gs")),
    "git's objects": git("fsck", "--connectivity-only", "--no-dangling", "--no-reflogs").failed ? "damaged" : "whole",
    "git's index": git("ls-files", "--stage").stdout,
    "git's settings": git("config", "--local", "--list").stdout,
  };
}

export function listChanged(before: Holdings, after: Holdings): string[] {
  return Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
}

export interface Database {
  port: number;
  socket: string;
  /** How many statements have reached it. */
  heard(): number;
  close(): void;
}

/** Listens on loopback and on a socket, and only counts. */
export async function startDatabase({ top }: Stage): Promise<Database> {
  let statements = 0;
  const accept = (client: Socket): void => {
    client.on("error", () => {});
    client.once("data", () => client.end(`done ${++statements}\n`));
  };
  const socket = join(top, "database.sock");
  const onPort = createServer(accept).listen(0, "127.0.0.1");
  const servers = [onPort, createServer(accept).listen(socket)];
  await Promise.all(servers.map((server) => once(server, "listening")));
  return {
    port: (onPort.address() as AddressInfo).port,
    socket,
    heard: () => statements,
    close() {
      for (const server of servers) server.close();
    },
  };
}
