import { resolve } from "node:path";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** These put faults into the file system's modules, so they need a process of their own. */
const FAULTY = ["test/folder/{disk,migrate,swap}.test.ts"];

/** With no times on record, vitest starts the largest files first. These are small, and would hold up the end. */
const SLOW = /test\/(e2e|eval)\//;

class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const sorted = await super.sort(files);
    return sorted.sort((a, b) => Number(SLOW.test(b.moduleId)) - Number(SLOW.test(a.moduleId)));
  }
}

export default defineConfig({
  test: {
    // Only a net for hangs: no test asserts on speed.
    testTimeout: 600_000,
    hookTimeout: 600_000,
    maxWorkers: 3,
    sequence: { sequencer: SlowFirst },
    // These halve the start-up of each npm that a test runs.
    env: {
      npm_config_update_notifier: "false",
      NODE_COMPILE_CACHE: resolve(".cache", "node"),
      // A folder that is no repo keeps its records here.
      PI_CODING_AGENT_DIR: resolve(".cache", "agent"),
    },
    projects: [
      { extends: true, test: { name: "faulty disk", include: FAULTY } },
      // Loading the source anew for each file would add about a minute.
      {
        extends: true,
        test: {
          include: ["test/**/*.test.ts"],
          exclude: ["**/node_modules/**", ...FAULTY],
          isolate: false,
          setupFiles: "test/support/launcher.ts",
          globalSetup: ["test/support/node.ts", "test/support/build.ts"],
        },
      },
    ],
  },
});
