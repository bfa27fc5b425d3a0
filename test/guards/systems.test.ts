// The guardrails on the paths and shells of macOS and Windows.

import { mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { inspect } from "../../extensions/goal-guard/guards/guards.ts";
import { namesAny } from "../../extensions/goal-guard/guards/rules.ts";
import { tracePowerShell } from "../../extensions/goal-guard/guards/shell/powershell.ts";
import { scratchDir } from "../support/repo.ts";

const RULES = {
  disabled: new Set<string>(),
  sealed: true,
  isProtected: (path) => namesAny(path, ["test/a.js"], true),
  ckignore: "dist/\n",
};
const WINDOWS = {
  ...RULES,
  cwd: "C:\\Users\\Jo Doe\\app",
  root: "C:\\Users\\Jo Doe\\app",
  home: "C:\\Users\\Jo Doe",
  tmp: "C:\\Users\\Jo Doe\\AppData\\Local\\Temp",
};
const guardOf = (tool, input, context = WINDOWS) => inspect({ tool, input }, context)?.guard;

describe("on Windows", () => {
  test.each([
    ["/c/Users/Jo Doe/app/test/a.js", "protect"],
    ["/mnt/c/Users/Jo Doe/app/test/a.js", "protect"],
    ["/cygdrive/c/Users/Jo Doe/app/.wiggum/goal.md", "protect"],
    ["~\\app\\Test\\A.js", "protect"],
    ["c:/users/jo doe/app/dist/a.js", "ignore"],
    ["D:\\app\\test\\a.js", undefined],
    ["src\\a.js", undefined],
  ])("a write of %s: %s", (path, guard) => expect(guardOf("write", { path })).toBe(guard));

  test.each([
    ["rm -rf '/c/Users/Jo Doe/app'", "dangerous"],
    ["rm -rf /d/data", "dangerous"],
    ["rm -rf '/c/Users/Jo Doe/app/build' /tmp/x \"$TMPDIR/y\"", undefined],
  ])("bash's %s: %s", (command, guard) => expect(guardOf("bash", { command })).toBe(guard));

  test.each([
    ["dangerous", "git reset --hard"],
    ["dangerous", "npm test; if ($LASTEXITCODE -ne 0) { GIT clean -fdx }"],
    ["dangerous", "& 'C:\\Program Files\\Git\\cmd\\git.exe' push --force 2>&1 | Out-Null"],
    ["dangerous", "$out = git checkout ."],
    ["dangerous", "Remove-Item -Recurse -Force .git"],
    ["dangerous", "Remove-Item -ErrorAction SilentlyContinue -Rec -Path build, ..\\thesis"],
    ["dangerous", "rm -r -fo ~\\Documents"],
    ["dangerous", 'Remove-Item "$env:USERPROFILE\\Documents" -Recurse -Confirm:$false'],
    ["dangerous", "$old = Join-Path $HOME 'notes'\r\nRemove-Item $old `\r\n  -Recurse"],
    ["dangerous", "Set-Location ..; Remove-Item app -Recurse"],
    ["dangerous", "Get-ChildItem -Force | Remove-Item -Recurse"],
    ["dangerous", "cmd /c rd /s /q D:\\data"],
    ["dangerous", 'pwsh -NoProfile -Command "git reset --hard"'],
    ["dangerous", "bash -c 'git clean -fd'"],
    ["protect", "Set-Content -Encoding utf8 test\\a.js 'x'"],
    ["protect", "'x' | Out-File -FilePath Test\\a.js"],
    ["protect", "echo x > .wiggum\\goal.md"],
    ["protect", "Copy-Item b.js -Destination test\\a.js"],
    ["protect", "Push-Location test; Rename-Item a.js b.js"],
    ["privacy", "(Get-Content -Raw .env) -split ','"],
    ["privacy", "Select-String KEY .env"],
    ["privacy", "Select-String -Pattern KEY -Path .env"],
    ["ignore", "dir dist"],
  ])("%s objects to PowerShell's %s", (guard, command) => expect(guardOf("powershell", { command })).toBe(guard));

  test.each([
    "Remove-Item -Recurse -Force build, node_modules -ErrorAction SilentlyContinue",
    "Remove-Item $env:TEMP\\scratch -Recurse",
    "Remove-Item -Recurse $target",
    "Remove-Item .git -Recurse -WhatIf",
    "Remove-Item * -Recurse -Include *.tmp",
    "Remove-Item Env:\\DEBUG",
    "Get-ChildItem -Recurse -Filter __pycache__ | Remove-Item -Recurse",
    "Get-ChildItem . *.log | Remove-Item",
    "Get-ChildItem -Name build | Remove-Item",
    "Get-ChildItem | Where-Object { $_.Length -eq 0 } | Remove-Item",
    "Get-ChildItem | ForEach-Object { Remove-Item $_.FullName }",
    "Push-Location ..; Pop-Location; Remove-Item build -Recurse",
    "git commit -m 'It''s no git reset --hard; git clean -f' # git clean -f",
    "@'\ngit reset --hard\n'@ | Set-Content notes.md",
    "Set-Content .gitignore .env",
    "'.env' | Add-Content .gitignore",
    "Select-String -Path README.md -Pattern .env",
    "Select-String .env README.md",
    "New-Item -ItemType Directory -Force test; New-Item test\\b.js; Copy-Item b.js test\\",
    "Get-Content test\\a.js | Select-Object -First 3 > $null",
  ])("PowerShell's %s is allowed", (command) => expect(guardOf("powershell", { command })).toBeUndefined());

  test("any text can be read as PowerShell", () => {
    const pieces = [..."(){}|;,&>'\"`$@.=# \n", "rm ", "-r", "$a", "iex ", "cd "];
    const lines = fc.array(fc.constantFrom(...pieces), { maxLength: 30 }).map((parts) => parts.join(""));
    fc.assert(
      fc.property(lines, (line) => void tracePowerShell(line, WINDOWS)),
      { numRuns: 1000 },
    );
  });
});

test("another extension's shell tool is read as bash, in the folder that it names", () => {
  const context = { ...RULES, cwd: "/srv/app", root: "/srv/app", home: "/home/me", tmp: "/tmp" };
  expect(guardOf("mcp__shell__run", { command: "git reset --hard" }, context)).toBe("dangerous");
  expect(guardOf("exec_command", { cmd: "rm a.js", workdir: "test" }, context)).toBe("protect");
  expect(guardOf("background", { command: "rm -rf *", cwd: "build" }, context)).toBeUndefined();
  expect(guardOf("bash", { command: "rm -rf *", cwd: "build" }, context)).toBe("dangerous");
  expect(guardOf("editor", { command: "view", path: "a.js" }, context)).toBeUndefined();
});

test("a temp folder behind a link is the same folder under both names", () => {
  const top = realpathSync(scratchDir());
  const root = join(top, "private/tmp/app");
  mkdirSync(join(root, "test"), { recursive: true });
  symlinkSync("private/tmp", join(top, "tmp"));
  symlinkSync(root, join(top, "tmp/shortcut"));
  symlinkSync(top, join(root, "build"));
  const context = { ...RULES, cwd: root, root, home: "/home/me", tmp: join(top, "tmp") };
  const removing = (path) => guardOf("bash", { command: `rm -rf "${top}"/${path}` }, context);

  for (const path of ["tmp/x", "private/tmp/x", "tmp/shortcut", "tmp/app/out", "private/tmp/app/build/x"])
    expect(removing(path), path).toBeUndefined();
  for (const path of ["tmp/app", "tmp/*", "tmp/app/.git", "private/tmp"])
    expect(removing(path), path).toBe("dangerous");
  expect(guardOf("write", { path: join(top, "tmp/app/test/a.js") }, context)).toBe("protect");
});

test("other capitals and accents name a protected file only where the disk ignores them", () => {
  for (const path of ["Test/caf\u00e9.js", "test/cafe\u0301.js", "TEST", "Test/*.JS"]) {
    expect(namesAny(path, ["test/caf\u00e9.js"], true), path).toBe(true);
    expect(namesAny(path, ["test/caf\u00e9.js"], false), path).toBe(false);
  }
});
