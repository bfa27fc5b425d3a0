// What installers need of the fence. `npm run bench:toolchains` runs the real ones.

import { once } from "node:events";
import { chmodSync, existsSync, readFileSync, realpathSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { findPrograms } from "../../extensions/goal-guard/process/windows.ts";
import { pointToPnpmStore } from "../../extensions/goal-guard/sites/fence/pnpm.ts";
import { flattenWritable, planPolicy } from "../../extensions/goal-guard/sites/fence/policy.ts";
import { listCaches } from "../../extensions/goal-guard/sites/fence/tool-folders.ts";
import { openCheckout } from "../../extensions/goal-guard/sites/private/checkout.ts";
import { openStore } from "../../extensions/goal-guard/snapshots/store.ts";
import { MOUNTS, NO_GRANTS, withoutBubblewrap } from "../support/bubblewrap.ts";
import { scratchDir, scratchRepo, writeFiles } from "../support/repo.ts";

afterEach(() => void vi.unstubAllEnvs());

function useHome(files = {}) {
  const home = scratchDir();
  writeFiles(home, files);
  vi.stubEnv("HOME", home);
  const moved = /^(XDG_|PNPM_|CARGO_HOME|GOPATH|p?npm_config_store_dir|(https?|all)_proxy)/i;
  for (const name of Object.keys(process.env).filter((each) => moved.test(each))) vi.stubEnv(name, undefined);
  return home;
}

function putOnPath(name, script) {
  const bin = scratchDir();
  writeFiles(bin, { [name]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(bin, name), 0o755);
  vi.stubEnv("PATH", bin + delimiter + process.env.PATH);
}

async function openRunner(repo, loopback = "users") {
  const store = await openStore(repo.dir);
  const options = { outputs: false, loopback, grants: NO_GRANTS };
  const checkout = await openCheckout(store.location, { shell: "bash", args: ["-c"] }, options);
  onTestFinished(checkout.close);
  const tree = await store.begin();
  return async (command) => {
    const held = await checkout.hold(tree, new AbortController().signal);
    return (await held.run(command, { timeout: 60_000 })).output.trim();
  };
}

const runInCheckout = async (repo, command, loopback?) => (await openRunner(repo, loopback))(command);

describe.skipIf(process.platform !== "linux")("pnpm is told of the store", () => {
  test.each([
    ["that is the usual one", {}, ".local/share/pnpm/store"],
    ["that the packages came from", { "app/node_modules/.modules.yaml": '{\n  "storeDir": "~/used/v10",\n}' }, "used"],
    ["that the user has set", { ".npmrc": "store-dir = ~/set\n" }, "set"],
    ["that the project has set", { "app/pnpm-workspace.yaml": "storeDir: ../beside\n" }, "beside"],
  ])("%s", (_, files, store) => {
    const home = useHome({ "app/pnpm-lock.yaml": "", [`${store}/v10/files/a`]: "" });
    for (const [name, text] of Object.entries(files)) writeFiles(home, { [name]: text.replace('"~', `"${home}`) });
    expect(Object.values(pointToPnpmStore([join(home, "app")]))).toEqual([join(home, store), join(home, store)]);
    expect(listCaches([join(home, "app")])).toContain(join(home, store, "v10"));
  });

  test("and a setting makes no other folder writable", () => {
    const home = useHome({ "app/.npmrc": "store-dir=~/thesis\n", "thesis/v1/chapter.tex": "" });
    expect(listCaches([join(home, "app")]).join()).not.toContain("thesis");
  });
});

test("just may write its recipes to the runtime folder, and no more of that is opened", () => {
  const home = useHome();
  vi.stubEnv("XDG_RUNTIME_DIR", join(home, "run"));
  putOnPath("just", "");
  const made = listCaches([]).filter((path) => path.startsWith(join(home, "run")) && existsSync(path));
  expect(made).toEqual([join(home, "run/just")]);
});

test("a tool that is not on the PATH gets its cache if the project uses it, and Cargo its locks", () => {
  const home = useHome({ "app/yarn.lock": "" });
  vi.stubEnv("PATH", "");
  putOnPath("cargo", "");
  const made = listCaches([join(home, "app")]).filter((path) => path.startsWith(home) && existsSync(path));
  const inCargo = ["registry", "git", ".package-cache", ".package-cache-mutate"].map((name) => `.cargo/${name}`);
  expect(made).toEqual([".yarn/berry", ...inCargo].map((name) => join(home, name)));
});

test("a checkout that is not mounted keeps the system's temp folder, in which it lies", () => {
  for (const name of ["HOME", "PI_CODING_AGENT_DIR"]) vi.stubEnv(name, "/dev/null");
  const root = scratchDir();
  const place = { root, cwd: root, loopback: "users", layout: { root, project: "/usr", isMounted: false, layers: [] } };
  expect(flattenWritable(planPolicy(place, NO_GRANTS, root))).toContain(realpathSync("/tmp"));
});

describe.skipIf(!MOUNTS)("in a private site", () => {
  test("pnpm and uv make no hard links, which would lead to the user's packages", async () => {
    useHome();
    withoutBubblewrap();
    const command = "echo $pnpm_config_package_import_method $UV_LINK_MODE";
    expect(await runInCheckout(scratchRepo({ a: "" }), command)).toBe("clone-or-copy copy");
  });

  test("overlaid dependencies can be removed and made again, and any other failure of rm stands", async () => {
    const repo = scratchRepo({ ".gitignore": "node_modules/\n" });
    repo.write(Object.fromEntries(Array.from({ length: 210 }, (_, at) => [`node_modules/${at}.js`, ""])));
    const failing = "rm node_modules || rm -r node_modules missing || mkdir a/b || echo failed";
    const command = `{ ${failing}; } 2> /dev/null; rm -rf node_modules/ && mkdir node_modules && ls node_modules | wc -l`;
    expect([await runInCheckout(repo, command), repo.exists("node_modules/7.js")]).toEqual(["failed\n0", true]);
  });

  test.each([
    [
      "a bubblewrap that has none",
      () => putOnPath("bwrap", `case "$*" in *--overlay*) exit 1; esac; exec ${findPrograms("bwrap")[0]} "$@"`),
    ],
    ["no bubblewrap", withoutBubblewrap],
  ])("with no overlay and %s, the active virtual environment is a copy that leads to the site", async (_, choose) => {
    const repo = scratchRepo({ "app.py": "" });
    const env = join(useHome(), "env");
    const pip = `#!/bin/sh\ncd '${env}' && echo new > package && cat package && touch "$(cat app.pth)/built"\n`;
    writeFiles(env, { "pyvenv.cfg": "", package: "old", "bin/pip": pip, "app.pth": repo.dir });
    chmodSync(join(env, "bin/pip"), 0o755);
    vi.stubEnv("VIRTUAL_ENV", env);
    vi.stubEnv("PATH", join(env, "bin") + delimiter + process.env.PATH);
    choose();
    expect(await runInCheckout(repo, 'pip && cat "$VIRTUAL_ENV/package" && ls built')).toBe("new\nnew\nbuilt");
    expect([readFileSync(join(env, "package"), "utf8"), repo.exists("built")]).toEqual(["old", false]);
  });

  test("the copy of the active virtual environment is made again after an install", async () => {
    const env = join(useHome({ "env/pyvenv.cfg": "" }), "env");
    vi.stubEnv("VIRTUAL_ENV", env);
    withoutBubblewrap();
    const run = await openRunner(scratchRepo({ a: "" }));
    await run(":");
    writeFiles(env, { "lib/python3/site-packages/six.py": "new" });
    expect(await run('cat "$VIRTUAL_ENV"/lib/*/site-packages/six.py')).toBe("new");
  });

  test("a pasta that fails leaves the proxy", async () => {
    useHome();
    putOnPath("pasta", "exit 1");
    expect(await runInCheckout(scratchRepo({ a: "" }), "echo $HTTPS_PROXY", "own")).toContain("127.0.0.1");
  });

  test.skipIf(findPrograms("pasta").length === 0)("pasta takes the proxy's place, and forwards no port", async () => {
    useHome();
    const server = createServer((_, response) => response.end("USERS"));
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const command = `echo "[$HTTPS_PROXY]"; ip route | grep -c ^default; curl -s 127.0.0.1:${server.address().port}; echo $?`;
    expect(await runInCheckout(scratchRepo({ a: "" }), command, "own")).toMatch(/^\[\]\n[1-9]\n7$/);
  });
});
