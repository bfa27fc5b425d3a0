// What a probe can do, and what it cannot. Every folder and socket here is the test's own.

import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";

import { openCheckout } from "../../extensions/goal-guard/sites/private/checkout.ts";
import { openStore } from "../../extensions/goal-guard/snapshots/store.ts";
import { MOUNTS, NO_GRANTS, withoutBubblewrap } from "../support/bubblewrap.ts";
import { scratchDir, scratchRepo, writeFiles } from "../support/repo.ts";

const { signal } = new AbortController();

const IGNORED = { "node_modules/a/lib/deep/index.js": "dependency\n", ".env": "A=1\n", "local/keys/prod.key": "key\n" };

async function open(setup?) {
  const repo = scratchRepo({
    ".gitignore": "node_modules/\n.env\nlocal/\n",
    "src/a.txt": "source\n",
    "secrets.json": "{}\n",
    "test/sample.pem": "sample\n",
  });
  repo.write(IGNORED);
  const home = scratchDir();
  writeFiles(home, { ".ssh/id_rsa": "key\n" });
  vi.stubEnv("HOME", home);
  onTestFinished(() => void vi.unstubAllEnvs());
  const store = await openStore(repo.dir);
  const tree = await store.begin();
  const options = { outputs: true, setup, loopback: "users", grants: NO_GRANTS };
  const checkout = await openCheckout(store.location, { shell: "bash", args: ["-c"] }, options);
  onTestFinished(checkout.close);
  const runner =
    (kind) =>
    async (command, { timeout = 60_000, files = {} } = {}) =>
      (await checkout.hold(tree, signal, { files }))[kind](command, { timeout });
  return { repo, home, probe: runner("probe"), run: runner("run") };
}

const running = (mark) =>
  readdirSync("/proc").filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(mark);
    } catch {
      return false;
    }
  });

describe.for([
  ["with bubblewrap", true],
  ["without bubblewrap", false],
])("a probe %s", ([, mounted]) => {
  const it = (title, body, needsProc = false) =>
    test.skipIf((mounted && !MOUNTS) || (needsProc && !existsSync("/proc/self")))(title, () => {
      if (!mounted) withoutBubblewrap();
      return body();
    });

  it("that loops and floods its output is ended, and little is kept", async () => {
    const { probe } = await open();
    const result = await probe("trap '' TERM; yes", { timeout: 500 });
    expect(result).toMatchObject({ timedOut: true, cut: true });
    expect(result.output.length).toBeLessThan(1_100_000);
  });

  it(
    "that forks is ended long before its time, with all that it started",
    async () => {
      const { probe } = await open();
      const nap = `600.${process.pid}${Number(mounted)}`;
      const result = await probe(`trap '' TERM; for i in $(seq 400); do setsid sleep ${nap} & done; wait`);
      expect(result).toMatchObject({ timedOut: false, exitCode: undefined });
      expect(result.output).toContain("more than 256 processes");
      expect(running(nap)).toEqual([]);
    },
    true,
  );

  it("that deletes everything harms neither the user's folder nor the next command", async () => {
    const { repo, home, probe, run } = await open("mkdir made && echo built > made/b");
    const all = "cat src/a.txt node_modules/a/lib/deep/index.js made/b";
    for (const harm of [
      `find "${repo.dir}" ~ -delete`,
      "echo spoilt | tee node_modules/a/lib/deep/index.js",
      "echo spoilt > made/b",
    ]) {
      await probe(harm);
      expect((await run(all)).output, harm).toBe("source\ndependency\nbuilt\n");
    }
    await probe("true", { files: { "node_modules/a/lib/deep/index.js": "laid" } });
    expect((await probe(all)).output).toBe("source\ndependency\nbuilt\n");
    expect([repo.git("status", "--short"), existsSync(join(home, ".ssh/id_rsa"))]).toEqual(["", true]);
    for (const [path, text] of Object.entries(IGNORED)) expect(repo.read(path)).toBe(text);
  });

  it("gets no secret variable or file, though the project's own commands still do", async () => {
    const { probe, run } = await open();
    vi.stubEnv("DATABASE_URL", "postgres://inside");
    const look = "echo $DATABASE_URL; ls .env secrets.json local/keys/prod.key test/sample.pem ~/.ssh 2>/dev/null";
    expect((await probe(look)).output.trim()).toBe("test/sample.pem");
    expect((await run(look)).output).toMatch(/inside\n\.env\nlocal\/keys\/prod.key\nsecrets.json[\s\S]*id_rsa/);
  });
});

describe.skipIf(!MOUNTS)("only with bubblewrap, a probe", () => {
  test("reaches no network, no socket, and no file outside the checkout", async () => {
    const { probe, run } = await open();
    const outside = scratchDir();
    writeFiles(outside, { "note.txt": "private\n" });
    const listen = (...address) =>
      new Promise((resolve) => {
        const server = createServer((socket) => socket.end()).listen(...address, () => resolve(server));
        onTestFinished(() => void server.close());
      });
    const [tcp, socket] = [await listen(0, "127.0.0.1"), join(outside, "s")];
    await listen(socket);
    const connect = (to) => `node -e 'net.connect(${to}).on("error", () => process.exit(1))'`;
    for (const command of [connect(`"${socket}"`), `cat "${outside}/note.txt"`, `touch "${outside}/new"`]) {
      expect((await probe(command)).exitCode, command).toBe(1);
      expect((await run(command)).exitCode, command).toBe(0);
    }
    expect((await probe(connect(`${tcp.address().port}, "127.0.0.1"`))).exitCode).toBe(1);
    expect((await probe("test -w /usr")).exitCode).toBe(1);
  });

  test("keeps a language manager's folder that the user has moved", async () => {
    const { home, probe } = await open();
    writeFiles(home, { "pythons/version": "3.12\n", "notes.txt": "private\n" });
    vi.stubEnv("PYENV_ROOT", join(home, "pythons"));
    expect((await probe("cat ~/pythons/version; ls -A ~")).output).toBe("3.12\npythons\n");
  });

  test("keeps the tools that are installed in the home folder", async () => {
    const { home, probe } = await open();
    writeFiles(home, { "tools/bin/hello": 'cat "$(dirname "$0")/../lib/words"\n', "tools/lib/words": "hello\n" });
    vi.stubEnv("PATH", [process.env.PATH, join(home, "tools/bin"), home].join(delimiter));
    writeFiles(home, { "tools/Cellar/brewed/1/bin/brewed": "echo brewed\n" });
    symlinkSync("../Cellar/brewed/1/bin/brewed", join(home, "tools/bin/brewed"));
    expect((await probe("sh ~/tools/bin/hello; sh ~/tools/bin/brewed; ls -A ~")).output).toBe("hello\nbrewed\ntools\n");
  });
});
