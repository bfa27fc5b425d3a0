// A night's worth of goals, for the tests of the morning's screen.

import { call, check, criteriaIn, goalFile, notDone, say, write } from "./project.ts";

export const QUESTION = `Which <b>currency</b> is meant? ${"The prices in the sheet have no unit. ".repeat(12)}\n\nEuro or pound?`;
export const CONCERN = "doubt.txt:1 is <script>alert(1)</script> for an empty cart.";

const makeGoal = (name) =>
  goalFile({ criteria: [check("there", `test -f ${name}.txt`)] }, `# ${name}\n\nWrite ${name}.txt now.\n`);
const findName = ({ text }) => /Write (\w+)\.txt now/.exec(text)[1];

/** Options for a world in which `start --isolate NAME.md` ends blocked for ask, with a concern for doubt, and clean for sure. */
export const MORNING = {
  goal: undefined,
  files: Object.fromEntries(["sure", "doubt", "ask"].map((name) => [`${name}.md`, makeGoal(name)])),
  worker(request) {
    if (request.messages.at(-1).role === "tool") return say("Done.");
    const lines = Array.from({ length: 60 }, (_, at) => `line ${at + 1}\n`).join("");
    return write({ [`${findName(request)}.txt`]: lines + (request.text.includes("In euro") ? "euro\n" : "") });
  },
  judge(request) {
    const name = findName(request);
    if (name === "ask" && !request.text.includes("In euro")) return notDone("BLOCKED", QUESTION);
    const citations = [{ path: `${name}.txt` }];
    const criteria = criteriaIn(request.text).map((id) => ({ id, met: true, note: "", citations }));
    return call("verdict", { state: "DONE", rationale: "Met.", criteria, concerns: name === "doubt" ? [CONCERN] : [] });
  },
};
