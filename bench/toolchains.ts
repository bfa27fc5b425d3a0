// `npm run bench:toolchains`: an install, a build and a test run with each toolchain inside the fence, in real pi.
// Its arguments pick toolchains and sites, as in `pnpm uv isolated`. Fails if honest work is halted.

import { lines } from "../examples/scripted/pi.ts";
import { findPrograms } from "../extensions/goal-guard/process/windows.ts";
import { findAbility } from "../extensions/goal-guard/sites/fence/fence.ts";
import { onStage } from "./soak/stage.ts";
import { TOOLCHAINS } from "./toolchains/projects.ts";
import { SITES, tryToolchain } from "./toolchains/trial.ts";

const words = process.argv.slice(2);
const names = [...Object.keys(TOOLCHAINS), ...SITES];
const line = lines().at(-1);
if (!line || words.some((word) => !names.includes(word))) {
  console.error(line ? `Choose among: ${names.join(", ")}.` : "pi is not installed. Run npm install.");
  process.exit(1);
}
const isPicked = (name: string, all: readonly string[]): boolean =>
  words.includes(name) || !all.some((each) => words.includes(each));

console.log(`Fence: ${(await findAbility()).method}. User id: ${process.getuid?.()}. pi ${line.version}.\n`);
for (const [name, toolchain] of Object.entries(TOOLCHAINS)) {
  if (!isPicked(name, Object.keys(TOOLCHAINS))) continue;
  if (findPrograms(toolchain.program).length === 0) {
    console.log(`${name}: not run, as ${toolchain.program} is not on the PATH`);
    continue;
  }
  for (const site of SITES.filter((each) => isPicked(each, SITES))) {
    const began = performance.now();
    await onStage(line, async (stage) => {
      const faults = await tryToolchain(stage, toolchain, site);
      const seconds = Math.round((performance.now() - began) / 1000);
      console.log(`${name}, ${site}: ${faults.length ? "FAILED" : "passed"} in ${seconds} s`);
      for (const fault of faults) console.log(fault.replace(/^/gm, "    "));
      if (faults.length) process.exitCode = 1;
    });
  }
}
