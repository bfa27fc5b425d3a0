import { expect, test } from "vitest";
import { selectInheritedFlags } from "../../extensions/goal-guard/hosts/pi/night.ts";

test("an isolated run's pi gets each flag with its value, also a prompt that begins with a dash", () => {
  const kept = ["--append-system-prompt", "- Use tabs", "--gate", "--tools", "read,bash"];
  expect(selectInheritedFlags(["--model", "a/b", ...kept, "-p", "/goal --isolate x"])).toEqual(kept);
});

test.each([
  ["--tools -bash,+grep --gate", "--tools -bash,+grep --gate"],
  ["-t -bash -xt -x", "-t -bash -xt -x"],
  ["--append-system-prompt -v --offline", "--append-system-prompt -v --offline"],
  ["--system-prompt -- -nt -- --gate", "--system-prompt -- -nt"],
  ["--name -nt --model=a/b --offline", "--offline"],
  ["--gate --level 3 @notes.md", "--gate --level 3"],
])("a value is read as pi reads it, and never as a flag: %s", (given, kept) => {
  expect(selectInheritedFlags(given.split(" "))).toEqual(kept.split(" "));
});
