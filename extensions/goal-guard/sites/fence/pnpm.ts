// pnpm picks its store by trying a hard link from the project to the home folder. Inside a fence that fails, so it would
// make a second store, and refuse the packages that the user has installed. So it is told which store to use.

import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { expandHome, isWithin, readTextFile, tryLstat } from "../../files.ts";
import { findPrograms } from "../../process/windows.ts";

/** The setting, as YAML, JSON and .npmrc spell it. */
const STORE_SETTING = /^\s*"?store-?dir"?\s*[:=]\s*["']?(.+?)["']?,?\s*$/im;
const readSetting = (file: string): string | undefined => STORE_SETTING.exec(readTextFile(file) ?? "")?.[1];

export function findPnpmHome(): string {
  const { PNPM_HOME, XDG_DATA_HOME } = process.env;
  const data = XDG_DATA_HOME || join(homedir(), process.platform === "darwin" ? "Library" : ".local/share");
  return PNPM_HOME || join(data, "pnpm");
}

/** The store that pnpm uses outside the fence. `project` lists the user's working folder, and its root. */
function findStore(project: string[]): string {
  const { env } = process;
  const usual = process.platform === "darwin" ? "Library/Preferences" : ".config";
  const config = join(env.XDG_CONFIG_HOME || join(homedir(), usual), "pnpm");
  const ofUser = [join(config, "config.yaml"), join(homedir(), ".npmrc"), join(config, "rc")];
  const given = env.pnpm_config_store_dir || env.PNPM_CONFIG_STORE_DIR || env.npm_config_store_dir;
  const stores = project.flatMap((folder) => {
    // The record of an install names a folder in the store, such as `v10`.
    const used = readSetting(join(folder, "node_modules", ".modules.yaml"));
    const settings = [join(folder, "pnpm-workspace.yaml"), join(folder, ".npmrc"), ...ofUser].map(readSetting);
    const store = [given, used && existsSync(used) ? dirname(used) : "", ...settings].find(Boolean);
    const expanded = store?.replace(/\$\{(\w+)\}/g, (_, name) => env[name] ?? "");
    return expanded ? resolve(folder, expandHome(expanded)) : [];
  });
  return stores[0] ?? join(findPnpmHome(), "store");
}

/** The worker can edit the settings that name a store, so only what is one already counts. */
export function listPnpmStores(project: string[]): string[] {
  const store = findStore(project);
  const versions = tryLstat(`${store}/`)?.isDirectory() ? readdirSync(store) : [];
  return versions
    .filter((name) => /^v\d+$/.test(name) && existsSync(join(store, name, "files")))
    .map((name) => join(store, name));
}

/** pnpm 11 and later read variables of their own, and earlier ones npm's, which warns of them. */
export function pointToPnpmStore(project: string[], isPrivate = false): Record<string, string> {
  const store = findStore(project);
  if (project.some((folder) => isWithin(store, folder))) return {};
  const has = (name: string): boolean => project.some((folder) => existsSync(join(folder, name)));
  const mayBeUsed = has("pnpm-lock.yaml") || (!has("package-lock.json") && findPrograms("pnpm").length > 0);
  // By a hard link, an edit to a private site's package would change the user's too.
  const settings = Object.entries({ store_dir: store, ...(isPrivate && { package_import_method: "clone-or-copy" }) });
  const prefixes = mayBeUsed ? ["pnpm_config_", "npm_config_"] : ["pnpm_config_"];
  return Object.fromEntries(prefixes.flatMap((prefix) => settings.map(([name, value]) => [prefix + name, value])));
}
