// Gives a private site a git repo of its own. It has the user's branches, tags, settings and hooks, and borrows their
// objects. It has none of their stash or logins, and nothing that happens in it reaches their repo.

import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { ignoreGitRefusal, userGit } from "../../snapshots/git.ts";
import { encode } from "../../text/bytes.ts";
import { besideSite } from "./layout.ts";

interface SourceRepo {
  gitDir: string;
  /** The git directory that linked worktrees share. */
  commonDir: string;
  /** Commits, by the full name of the ref. */
  refs: Map<string, string>;
  /** What the file HEAD holds. */
  head: string;
  config: string;
}

/** How the user's repo is stored is no setting of the site's. */
const NOT_TAKEN =
  /^(core\.(bare|worktree|repositoryformatversion|fsmonitor|splitindex)$|extensions\.|include|lfs\.storage)/;
/** The user's global settings may give these only to repos below some folder, and the site lies elsewhere. */
const MAY_BE_CONDITIONAL = /^(user|author|committer|gpg|commit)\.|^core\.(hookspath|sshcommand|excludesfile|autocrlf)$/;
const COPIED = ["hooks", "info", "shallow", "git-crypt"];

export async function readRepo(root: string): Promise<SourceRepo> {
  const git = userGit(root);
  const kinds = ["refs/heads", "refs/tags", "refs/remotes"];
  const [facts, listed, settings] = await Promise.all([
    git.text(["rev-parse", "--absolute-git-dir", "--git-common-dir", "--show-object-format"]),
    git.text(["for-each-ref", "--format=%(HEAD)%(objectname) %(refname)", ...kinds]),
    git.fields(["config", "-z", "--list", "--show-scope"]),
  ]);
  const [gitDir = "", commonDir = "", format] = facts.split("\n");
  const lines = Array.from(listed.matchAll(/^(.)(\w+) (.+)$/gm));
  const branch = lines.find(([, mark]) => mark === "*")?.[3];
  const detached = branch ? undefined : await git.text(["rev-parse", "--verify", "HEAD"]).catch(ignoreGitRefusal);
  const entries = settings.flatMap((entry, at) => {
    const scope = settings[at - 1];
    const [key = "", ...value] = entry.split("\n");
    const isWanted = scope === "local" || scope === "worktree" || (scope === "global" && MAY_BE_CONDITIONAL.test(key));
    return at % 2 === 1 && isWanted && !NOT_TAKEN.test(key)
      ? formatSetting(key, value.length ? value.join("\n") : "true")
      : [];
  });
  const isPlain = format === "sha1";
  const own = [
    formatSetting("core.repositoryformatversion", isPlain ? "0" : "1"),
    isPlain ? "" : formatSetting("extensions.objectformat", `${format}`),
  ];
  return {
    gitDir,
    commonDir: resolve(root, commonDir),
    refs: new Map(lines.map(([, , commit = "", name = ""]) => [name, commit])),
    head: detached ?? `ref: ${branch ?? "refs/heads/main"}`,
    config: [...own, ...entries].join(""),
  };
}

/** A user name alone may be a token. */
const URL_LOGIN = /(?<=\bhttps?:\/\/)[^\s/]+@/gi;
/** A helper may be a line of shell with the password in it. */
const LOGIN_KEY = /^http\.(.*\.)?extraheader$|^credential\.(.*\.)?helper$|^(github|hub)\.\w*token$/i;

export const holdsLogin = (key: string, value: string): boolean =>
  `${key} ${value}`.search(URL_LOGIN) >= 0 ||
  (LOGIN_KEY.test(key) && (!key.endsWith("helper") || value.includes("password=")));

/** Formats one setting for a git config file, without any login that it holds. */
export function formatSetting(givenKey: string, givenValue: string): string {
  if (LOGIN_KEY.test(givenKey) && holdsLogin(givenKey, givenValue)) return "";
  // A proxy's login opens no repo, and the network is shut without it.
  const clean = (text: string): string => (givenKey.endsWith(".proxy") ? text : text.replace(URL_LOGIN, ""));
  const key = clean(givenKey);
  const value = clean(givenValue);
  const quote = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/.exec(key) ?? [];
  return `[${section}${subsection === undefined ? "" : ` ${quote(subsection)}`}]\n\t${name} = ${quote(value)}\n`;
}

/** Writes `root/.git` afresh, with no index. Returns the folder of objects that it borrows. */
export function writeRepo(root: string, { gitDir, commonDir, refs, head, config }: SourceRepo): string {
  const own = join(root, ".git");
  rmSync(own, { recursive: true, force: true });
  for (const folder of ["objects/info", "refs/heads", "refs/tags"]) mkdirSync(join(own, folder), { recursive: true });
  for (const dir of new Set([commonDir, gitDir]))
    for (const name of COPIED.filter((each) => existsSync(join(dir, each))))
      cpSync(join(dir, name), join(own, name), { recursive: true, verbatimSymlinks: true });

  // By way of a link, in whose place the fence mounts the objects: at the project's path it shows the site.
  const objects = join(commonDir, "objects");
  const link = besideSite(root, "objects");
  mkdirSync(besideSite(root), { recursive: true });
  rmSync(link, { force: true });
  symlinkSync(objects, link, "junction");
  const packed = Array.from(refs, ([name, commit]) => `${commit} ${name}\n`).join("");
  const files = { "objects/info/alternates": `${link}\n`, "packed-refs": packed, config, HEAD: `${head}\n` };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(own, name), encode(text));
  return objects;
}

/** Copies the user's index, so that the site has the same files staged. */
export function copyIndex(root: string, { gitDir }: SourceRepo): void {
  for (const name of readdirSync(gitDir).filter((each) => /^(index|sharedindex\..*)$/.test(each)))
    cpSync(join(gitDir, name), join(root, ".git", name));
}
