// Opens the fence around a site, with the strongest method that has passed a test on this machine.

import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { codeOf, messageOf, UserError } from "../../errors.ts";
import type { FenceMethod } from "../../ledger/events.ts";
import { makeScratchFolder, openToOtherUsers, removeScratch } from "../../process/scratch.ts";
import { oneLine } from "../../text/format.ts";
import { repointEnvironment } from "../private/copy.ts";
import { openLandlock } from "./landlock.ts";
import { withholdLogins } from "./logins.ts";
import { openNamespaces } from "./namespaces.ts";
import { pointToPnpmStore } from "./pnpm.ts";
import type { Walls } from "./policy.ts";
import { flattenWritable, type Grants, listProjectFolders, type Place, type Policy, planPolicy } from "./policy.ts";
import { openSeatbelt } from "./seatbelt.ts";
import { pointToToolchains } from "./tool-folders.ts";

export interface Fence extends Walls {
  method: FenceMethod;
  policy: Policy;
  /** Ends all that runs inside. */
  close(): Promise<void>;
}

const METHODS = { namespaces: openNamespaces, landlock: openLandlock, seatbelt: openSeatbelt };
type Method = keyof typeof METHODS;
const BY_PLATFORM: Record<string, Method[]> = { linux: ["namespaces", "landlock"], darwin: ["seatbelt"] };

export interface Ability {
  method: Method | "none";
  /** Why no stronger method works, and what the user can do. */
  cure?: string;
}

const abilities = new Map<string, Promise<Ability>>();

/** The programs on the PATH decide, so the answer is kept for as long as that is the same. */
export function findAbility(): Promise<Ability> {
  const path = process.env.PATH ?? "";
  const ability = abilities.get(path) ?? testMethods();
  abilities.set(path, ability);
  return ability;
}

async function testMethods(): Promise<Ability> {
  let cure: string | undefined;
  for (const method of BY_PLATFORM[process.platform] ?? []) {
    try {
      await testMethod(method);
      return { method, cure };
    } catch (error) {
      cure ??= describeCure(method, error);
    }
  }
  return { method: "none", cure: cure ?? "This system has no fence. On Windows, run pi in WSL 2." };
}

function describeCure(method: Method, error: unknown): string {
  const why = oneLine(messageOf(error), 160);
  if (method === "seatbelt") return `Seatbelt failed its test (${why}). Install pi-goal-guard's optional packages.`;
  if (codeOf(error) === "ENOENT") return "Install the packages bubblewrap and util-linux.";
  return (
    `bubblewrap is installed and cannot run here (${why}). On Ubuntu, enable the AppArmor profile ` +
    "bwrap-userns-restrict. In a container, allow user namespaces."
  );
}

/** Throws unless a command can write where it may, and cannot beside that. */
async function testMethod(method: Method): Promise<void> {
  const scratch = makeScratchFolder("fence");
  const root = join(scratch, "inside");
  const none = { readOnly: [], records: [], systemTemp: [], share: [], hidden: [], visible: [], caches: [] };
  let walls: Walls | undefined;
  try {
    mkdirSync(root);
    // A probe needs no way out of its namespaces. With Seatbelt, the usual profile matters more.
    const place: Place = { root, cwd: root, loopback: "own", probe: method === "seatbelt" ? undefined : { bins: [] } };
    walls = await METHODS[method]({ ...place, ...none, temp: root, writable: [root] });
    const script = 'echo > "$0/inside/a" && ! (echo > "$0/b") 2> /dev/null';
    const [program = "", ...args] = [...walls.wrapper, "/bin/sh", "-c", script, scratch];
    const { failed, stderr, cause } = await execa(program, args, { env: walls.env, reject: false, stdin: "ignore" });
    if (cause) throw cause;
    if (failed || !existsSync(join(root, "a")) || existsSync(join(scratch, "b")))
      throw new Error(stderr || "a write was not fenced");
  } finally {
    await walls?.close?.();
    removeScratch(scratch);
  }
}

export async function openFence(place: Place, grants: Grants): Promise<Fence> {
  const { layout, probe } = place;
  const isLifted = grants.isLifted && !probe;
  // A mounted site needs its mounts, fence or no fence.
  const { method, cure } = isLifted && !layout?.isMounted ? { method: "none" as const } : await findAbility();
  if (layout?.isMounted && method !== "namespaces")
    throw new UserError(`This run's folder was made for bubblewrap, which no longer works. ${cure}`);
  const temp = openToOtherUsers(makeScratchFolder("temp"));
  try {
    const logins =
      grants.withholdsLogins && !probe ? await withholdLogins(layout?.project ?? place.root, temp) : undefined;
    const policy = { ...planPolicy(place, grants, temp), logins: logins?.files };
    const walls: Walls = method === "none" ? { wrapper: [], env: {} } : await METHODS[method](policy);
    const withheld = Object.fromEntries((grants.withheld ?? []).map((name) => [name, undefined]));
    const env = { ...withheld, ...logins?.env, ...chooseEnvironment(policy, method), ...walls.env };
    async function close(): Promise<void> {
      await walls.close?.();
      removeScratch(temp);
    }
    return { ...walls, method: isLifted ? "lifted" : method, policy, env, close };
  } catch (error) {
    removeScratch(temp);
    throw new UserError(`The fence could not be set up: ${messageOf(error)} WIGGUM_DISABLE=fence runs without it.`);
  }
}

/** The variables that tell a program where its parts are, or how to write. A probe gets no other. */
const HARMLESS =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|LANG|LANGUAGE|LC_\w+|CI|NO_COLOR|NODE_PATH|PYTHON(PATH|HOME|USERBASE)|VIRTUAL_ENV|CONDA_PREFIX|GO(ROOT|PATH|MODCACHE|FLAGS|TOOLCHAIN)|(CARGO|RUSTUP|JAVA|GEM|VOLTA|PNPM|COREPACK)_HOME|(PYENV|RBENV|DOTNET)_(ROOT|VERSION)|PLAYWRIGHT_BROWSERS_PATH|(DY)?LD_LIBRARY_PATH|SYSTEMROOT|PATHEXT|COMSPEC)$/i;

function chooseEnvironment(policy: Policy, method: Ability["method"]): NodeJS.ProcessEnv {
  const { layout, probe, temp } = policy;
  const keepsTemp = method === "namespaces" || flattenWritable(policy).includes(realpathSync(tmpdir()));
  const withheld = probe ? Object.keys(process.env).filter((name) => !HARMLESS.test(name)) : [];
  const ownHome = { HOME: temp, USERPROFILE: temp, APPDATA: temp, LOCALAPPDATA: temp, ...pointToToolchains() };
  return {
    ...Object.fromEntries(withheld.map((name) => [name, undefined])),
    ...(layout && !layout.isMounted && repointEnvironment(layout)),
    ...(method !== "none" && !probe && pointToPnpmStore(listProjectFolders(policy), layout !== undefined)),
    // On Linux, uv would share a private site's packages with the user's by hard links. On macOS it clones them.
    ...(layout && process.platform === "linux" && { UV_LINK_MODE: "copy" }),
    // With no network, uv would fail to build the project again, and npx would wait long for the registry.
    ...(probe && { UV_NO_SYNC: "1" }),
    ...(probe && method === "namespaces" && { npm_config_offline: "true" }),
    ...((layout || !keepsTemp) && { TMPDIR: temp, TMP: temp, TEMP: temp }),
    ...(probe && method !== "namespaces" && ownHome),
    // A pi that is started inside the fence needs none of its own.
    ...(method !== "none" && { WIGGUM_FENCED: "1" }),
  };
}
