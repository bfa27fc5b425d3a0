// Keeps the user's logins for GitHub and git from the worker's code, in a run that takes text from the tracker.

import { existsSync, realpathSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { readTextFile } from "../../files.ts";
import { NO_SIDE_EFFECTS, userGit } from "../../snapshots/git.ts";
import { learnSecrets } from "../../text/secrets.ts";
import { formatSetting, holdsLogin } from "../private/repo.ts";

const TOKEN_NAME = /^((GH|GITHUB)_(ENTERPRISE_)?TOKEN|ACTIONS_\w*TOKEN)$/i;
const TOKEN_SHAPE = /gh[pousr]_\w{30}|github_pat_\w{20}/;
/** These lead to a login, or on a runner to the next step's environment. */
const LEADS_TO_LOGIN =
  /^((GIT|SSH)_ASKPASS|SSH_AUTH_SOCK|VSCODE_GIT_\w+|GITHUB_(ENV|PATH)|GIT_CONFIG_(PARAMETERS|(KEY|VALUE)_\d+))$/;

/** gh's own variables, and any other that holds a token. */
function listTokenVariables(): string[] {
  const variables = Object.entries(process.env).map(([name, value = ""]) => ({ name, value }));
  const tokens = variables.filter(({ name, value }) => TOKEN_NAME.test(name) && value.length >= 8);
  const holdsToken = (value: string): boolean =>
    TOKEN_SHAPE.test(value) || tokens.some((each) => value.includes(each.value));
  const names = variables
    .filter(({ name, value }) => TOKEN_NAME.test(name) || holdsToken(value))
    .map(({ name }) => name);
  // git fails if a setting that this counts is missing.
  return names.some((name) => /^GIT_CONFIG_(KEY|VALUE)_/.test(name)) ? [...names, "GIT_CONFIG_COUNT"] : names;
}

/**
 * For a pi that has no other work. No process that it starts meanwhile inherits a token, also outside the fence: git
 * there obeys the site's settings, and other extensions have tools of their own. Copilot's key is the model's.
 */
export async function withoutTokens<T>(task: () => Promise<T>): Promise<T> {
  const names = listTokenVariables().filter((name) => name !== "COPILOT_GITHUB_TOKEN");
  const held = Object.fromEntries(names.map((name) => [name, process.env[name] ?? ""]));
  learnSecrets(held);
  for (const name of names) delete process.env[name];
  try {
    return await task();
  } finally {
    Object.assign(process.env, held);
  }
}

export interface Withheld {
  env: NodeJS.ProcessEnv;
  /** Only mounts can hide these. */
  files: string[];
}

/** git gets the user's settings from a copy in `temp` that has no login, and gh does not start. */
export async function withholdLogins(project: string, temp: string): Promise<Withheld> {
  const fields = await userGit(project).fields(["config", "-z", "--list", "--show-scope", "--show-origin"]);
  const settings = Array.from({ length: fields.length / 3 }, (_, at) => {
    const [scope = "", origin = "", entry = ""] = fields.slice(3 * at, 3 * at + 3);
    const [key = "", ...lines] = entry.split("\n");
    const file = origin.startsWith("file:") ? resolve(project, origin.slice("file:".length)) : undefined;
    return { scope, file, key, value: lines.length ? lines.join("\n") : "true" };
  });
  const isOurs = (key: string): boolean => NO_SIDE_EFFECTS.some((each) => each.toLowerCase().startsWith(`${key}=`));
  const beyondRepo = settings.filter(({ scope, key }) =>
    scope === "command" ? !isOurs(key) : !/local|worktree/.test(scope),
  );
  const kept = beyondRepo.filter(({ key }) => !/^(include|credential)/.test(key));
  writeFileSync(join(temp, "gitconfig"), kept.map(({ key, value }) => formatSetting(key, value)).join(""));
  // Given an empty folder, gh would take its token from the system's keyring. Given a file, it fails, and says this name.
  const noFolder = join(temp, "gh-is-withheld-in-this-run");
  writeFileSync(noFolder, "");

  const { GH_CONFIG_DIR, XDG_CONFIG_HOME } = process.env;
  const config = XDG_CONFIG_HOME || join(homedir(), ".config");
  const netrc = join(homedir(), ".netrc");
  const stores = [
    ...[GH_CONFIG_DIR || [], join(config, "gh")].flat().map((folder) => join(folder, "hosts.yml")),
    ...[join(config, "git", "credentials"), join(homedir(), ".git-credentials")],
    // Otherwise it may be how the project installs its packages.
    ...(/github/i.test(readTextFile(netrc) ?? "") ? [netrc] : []),
  ];
  // git cannot do without the repo's own file, of which a private site has a clean copy.
  const others = settings.filter(
    ({ key, value, file }) => holdsLogin(key, value) && !/[\\/]\.git[\\/](.*[\\/])?config$/.test(file ?? ""),
  );
  const unset = [...listTokenVariables(), ...Object.keys(process.env).filter((name) => LEADS_TO_LOGIN.test(name))];
  return {
    files: [...new Set([...stores, ...others.flatMap(({ file }) => file ?? [])])]
      .filter((file) => existsSync(file))
      .map((file) => realpathSync(file)),
    env: {
      ...Object.fromEntries(unset.map((name) => [name, undefined])),
      ...{ GH_CONFIG_DIR: noFolder, GIT_CONFIG_GLOBAL: join(temp, "gitconfig"), GIT_CONFIG_NOSYSTEM: "1" },
      // An empty helper ends the list of those that the repo names.
      ...{ GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "credential.helper", GIT_CONFIG_VALUE_0: "" },
    },
  };
}
