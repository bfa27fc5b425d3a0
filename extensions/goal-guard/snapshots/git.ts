// Runs git: on the private store, cut off from all of the user's settings, or on the user's repo.

import { codeOf, UserError } from "../errors.ts";
import { type Helper, keepIdle, startHelper, takeIdle } from "../process/idle.ts";
import { decode, encode } from "../text/bytes.ts";

interface GitOptions {
  input?: string | Buffer;
  /** Settings for this call, as `key=value`. */
  config?: string[];
  /** Exit codes besides 0 that are no failure. */
  allow?: number[];
  timeoutMs?: number;
}

export interface Git {
  /** The output as it comes. Leaving the loop early ends the process. */
  stream(args: string[], options?: GitOptions): AsyncGenerator<Buffer>;
  bytes(args: string[], options?: GitOptions): Promise<Buffer>;
  /** The output less its last line break. */
  text(args: string[], options?: GitOptions): Promise<string>;
  /** The NUL-terminated fields of the output. */
  fields(args: string[], options?: GitOptions): Promise<string[]>;
  /**
   * For a subcommand that answers line by line, and is always given the same arguments. Its process is kept for the next
   * request. The request must make it print `ending` last, which is left off the answer.
   */
  ask(args: string[], request: string, ending: string): Promise<Buffer>;
}

/** Git ran and failed. The message is git's own. */
export class GitError extends Error {}

type Env = Record<string, string | undefined>;

/** Git understands this name on Windows too. */
const NO_FILE = "/dev/null";
export const NO_SIDE_EFFECTS: string[] = [
  `core.hooksPath=${NO_FILE}`,
  "core.fsmonitor=",
  "core.splitIndex=false",
  "gc.auto=0",
];
const STORE_SETTINGS = [
  `core.attributesFile=${NO_FILE}`,
  `core.excludesFile=${NO_FILE}`,
  `core.protectNTFS=${process.platform === "win32"}`,
  "core.longPaths=true",
  "core.ignoreCase=false",
  "core.compression=1",
];
/** This line names a report that adds nothing to the error, and that is deleted when the store next opens. */
const CRASH_NOTICE = /^fast-import: dumping crash report.*/m;
/** These point git at another repo, index or object store, as they do inside a hook, or change what our arguments mean. */
const REDIRECTING =
  /^GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|PREFIX|NAMESPACE|CONFIG|(INDEX|GRAFT|SHALLOW)_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|\w+_PATHSPECS|DIFF_OPTS|EXTERNAL_DIFF)$/i;

/** `borrowed` is a folder of objects that git may read besides the store's own. */
export function storeGit(gitDir: string, workTree?: string, indexFile?: string, borrowed?: string): Git {
  return createGit(workTree ?? gitDir, STORE_SETTINGS, {
    ...environmentWithout(/^GIT_/i),
    GIT_DIR: gitDir,
    GIT_WORK_TREE: workTree,
    GIT_INDEX_FILE: indexFile,
    // In quotes, a colon does not end the name.
    GIT_ALTERNATE_OBJECT_DIRECTORIES: borrowed && `"${borrowed.replace(/["\\]/g, "\\$&")}"`,
    // We compute some ids ourselves, and clear the locks of a killed git, whatever a later git defaults to.
    GIT_DEFAULT_HASH: "sha1",
    GIT_DEFAULT_REF_FORMAT: "files",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CONFIG_GLOBAL: NO_FILE,
    GIT_ATTR_NOSYSTEM: "1",
    // Otherwise glibc hands memory back to the system after every file, which makes big adds three times slower.
    MALLOC_TRIM_THRESHOLD_: String(64 * 1024 * 1024),
  });
}

export function userGit(dir: string, indexFile?: string): Git {
  return createGit(dir, [], {
    ...environmentWithout(REDIRECTING),
    GIT_INDEX_FILE: indexFile,
    GIT_OPTIONAL_LOCKS: "0",
    GIT_TERMINAL_PROMPT: "0",
  });
}

export const readVersion = async (git: Git): Promise<string> => (await git.text(["version"])).replace(/^\D+/, "");

export const isAtLeast = (version: string, least: string): boolean =>
  version.localeCompare(least, "en", { numeric: true }) >= 0;

/** Input for `-z --stdin`. */
export function joinWithNul(fields: string[]): string {
  return fields.map((field) => `${field}\0`).join("");
}

/** For `catch`: turns a refusal by git into `undefined`, and lets every other fault through. */
export function ignoreGitRefusal(error: unknown): undefined {
  if (!(error instanceof GitError)) throw error;
}

function environmentWithout(dropped: RegExp): Env {
  const names = Object.getOwnPropertyNames(process.env).filter((name) => !dropped.test(name));
  return Object.fromEntries(names.map((name) => [name, process.env[name]]));
}

function createGit(cwd: string, settings: string[], variables: Env): Git {
  // Callers tell some faults by git's words.
  const env = { ...variables, LANGUAGE: "en" };

  let lastAnswer: Promise<unknown> = Promise.resolve();

  function start(args: string[], { config = [], timeoutMs }: GitOptions = {}): Helper {
    const flags = [...NO_SIDE_EFFECTS, ...settings, ...config].flatMap((setting) => ["-c", setting]);
    return startHelper("git", ["-C", cwd, ...flags, ...args], { env, timeout: timeoutMs });
  }

  async function* stream(args: string[], options: GitOptions = {}): AsyncGenerator<Buffer> {
    const { input = "", allow = [] } = options;
    const child = start(args, options);
    const ended = new Promise<Error | number | null>((resolve) => child.on("error", resolve).on("close", resolve));
    let stderr = "";
    child.stderr.on("data", (chunk) => {
      stderr = `${stderr}${chunk}`.slice(-2000);
    });
    child.stdin.end(typeof input === "string" ? encode(input) : input);
    try {
      yield* child.stdout;
      const end = await ended;
      if (codeOf(end) === "ENOENT") throw new UserError("git was not found. Install git and put it on the PATH.");
      if (end instanceof Error) throw end;
      if (end === null) throw new GitError(`git ${args[0]} was stopped before it finished`);
      if (end !== 0 && !allow.includes(end)) {
        throw new GitError(stderr.replace(CRASH_NOTICE, "").trim() || `git ${args[0]} exited with ${end}`);
      }
    } finally {
      child.kill();
    }
  }

  async function bytes(args: string[], options?: GitOptions): Promise<Buffer> {
    const chunks: Buffer[] = [];
    for await (const chunk of stream(args, options)) chunks.push(chunk);
    return Buffer.concat(chunks);
  }

  async function exchange(args: string[], request: string, ending: string): Promise<Buffer> {
    const key = `${cwd}\0${args[0]}`;
    const child = takeIdle(key) ?? start(args);
    child.stderr.resume();
    child.stdin.write(request);
    const chunks: Buffer[] = [];
    let tail = "";
    for await (const chunk of child.stdout.iterator({ destroyOnReturn: false })) {
      chunks.push(chunk);
      tail = tail.slice(-ending.length) + chunk.subarray(-ending.length).toString("latin1");
      if (!tail.endsWith(ending)) continue;
      keepIdle(key, child);
      return Buffer.concat(chunks);
    }
    // The process has ended. A new one either answers, or says why it cannot.
    return bytes(args, { input: request });
  }

  async function ask(args: string[], request: string, ending: string): Promise<Buffer> {
    const answer = lastAnswer.then(() => exchange(args, request, ending));
    lastAnswer = answer.catch(() => {}).then(() => {});
    return (await answer).subarray(0, -ending.length);
  }

  const output = (args: string[], options?: GitOptions): Promise<string> => bytes(args, options).then(decode);
  return {
    stream,
    bytes,
    ask,
    text: async (args, options) => (await output(args, options)).replace(/\n$/, ""),
    fields: async (args, options) => (await output(args, options)).split("\0").slice(0, -1),
  };
}

const ESCAPED = '\x07\b\t\n\v\f\r"\\';
const ESCAPES = 'abtnvfr"\\';

/** The name as git prints it in a diff header: in C-style quotes, if it needs them. */
export function quoteAsGit(name: string): string {
  const escapeChar = (char: string): string =>
    ESCAPES[ESCAPED.indexOf(char)] ?? char.charCodeAt(0).toString(8).padStart(3, "0");
  const bytes = encode(name).toString("latin1");
  const escaped = bytes.replace(/[^ -~]|["\\]/g, (char) => `\\${escapeChar(char)}`);
  return escaped === name ? name : `"${escaped}"`;
}
