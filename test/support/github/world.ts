// A project whose remote is on the stand-in for GitHub.

import { spawnSync } from "node:child_process";
import { expect, onTestFinished, vi } from "vitest";
import * as time from "../../../extensions/goal-guard/process/stopwatch.ts";
import { listTickets } from "../../../extensions/goal-guard/queue/ticket.ts";
import { eventually } from "../engine.ts";
import { night } from "../night.ts";
import { scratchDir, writeFiles } from "../repo.ts";
import { description, findDepartures } from "./description.ts";
import { startGitHub } from "./stand-in.ts";

/** CI must not pass for want of it. */
export const lacksGh = !process.env.GITHUB_API_DESCRIPTION && spawnSync("gh", ["--version"]).status !== 0;

const { letTimePass } = time;
const NO_LOGIN = {
  GH_TOKEN: "",
  GITHUB_TOKEN: "",
  GH_ENTERPRISE_TOKEN: "",
  GITHUB_ENTERPRISE_TOKEN: "",
  GH_HOST: "",
  GH_REPO: "",
};

/** Takes the options of `world`. `waits` has each wait that was asked for; none takes long. */
export async function withGitHub(options = {}) {
  const departures = [];
  const hub = await startGitHub(
    scratchDir(),
    (exchange) => description && departures.push(...findDepartures(exchange)),
  );
  onTestFinished(() => {
    hub.close();
    expect(departures).toEqual([]);
  });
  const waits = [];
  const spy = vi.spyOn(time, "letTimePass").mockImplementation((ms, signal) => {
    waits.push(ms);
    return letTimePass(Math.min(ms, 50), signal);
  });
  onTestFinished(() => spy.mockRestore());
  const w = await night({ realClock: true, ...options, env: { ...NO_LOGIN, ...hub.env, ...options.env } });
  w.git("clone", "--quiet", "--bare", w.dir, hub.bare);
  w.git("remote", "add", "origin", hub.url);
  const ticket = () => listTickets(w.cwd).at(-1);
  return {
    ...w,
    ...{ hub, waits, ticket },
    heard: () => w.server.requests.map(({ text }) => text).join("\n"),
    until: (holds) => eventually(holds, () => JSON.stringify(ticket(), null, 1), 60_000),
    /** Somebody else pushes these files. */
    commitOn(branch, files) {
      const clone = scratchDir();
      w.git("clone", "--quiet", "--branch", branch, hub.bare, clone);
      writeFiles(clone, files);
      for (const args of [
        ["add", "--all"],
        ["commit", "--message=Theirs"],
        ["push", "--quiet"],
      ])
        w.git("-C", clone, ...args);
      return hub.tipOf(branch);
    },
  };
}
