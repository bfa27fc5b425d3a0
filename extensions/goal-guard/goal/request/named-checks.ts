// The commands that a text names as having to pass: "fix add so that npm test passes".

import { isRunner, RUNNER_IN_PROSE } from "../../project/runners.ts";
import { withoutData } from "../../text/escape.ts";

/** In plain words, a command goes on for as long as flags and paths follow. */
const PLAIN = String.raw`(?<![\w./-])${RUNNER_IN_PROSE}(?: (?:-[\w=:./-]*|[\w.-]*[/:][\w/:.*-]*[\w/*]|\./\.\.\.|\.(?= )|\w+\.\w+))*`;
const COMMAND = new RegExp(String.raw`\x60([^\x60\n]+)\x60|"([^"\n]+)"|(${PLAIN})`, "g");
const SCRIPT = /^(?:\.\/\S+|(?:(?:ba)?sh|node|python[\d.]*|tsx|ruby) \S*\.\w+|(?:make|just|npx) \w)/;

/** Stands for a command, while the words around it are read. */
const MARK = "\uE000";
const LIST = `${MARK}(?:,? (?:and |& )?(?:then )?${MARK})*`;
const FILLER =
  "(?:(?:all|both|still|again|also|must|should|shall|will|to|has|have|needs?|keeps?|continues?|is|are|be|stays?|remains?|goes|go|turns?|runs?|comes? back|exits?(?: with)?(?: code)?) )*";
const PASSES = String.raw`(?:pass(?:es|ing)?(?! (?:the|an?|its?|them|through)\b)|succeeds?|green|clean(?:ly)?|(?<=(?:exits?|with|code) )(?:0|zero))\b`;
const DEMAND = new RegExp(
  String.raw`(?:${LIST})(?= ${FILLER}${PASSES})|(?<=\b(?:must|to|should) pass:? )(?:${LIST})`,
  "gi",
);
const WAIVER =
  /\b(?:not|never|no need|needn.t|don.t|doesn.t|unless|if|whether|why|even though|although|used to)\b[^,;]*$/i;
const PRECAUTION = /\b(?:not|n.t) (?:stop|finish|quit|done|rest)\b[^,;]*\b(?:until|unless)\b/i;

export function findNamedCommands(text: string): string[] {
  const prose = withoutData(text)
    .replace(/^\s*(```|~~~)[\s\S]*?^\s*\1/gm, "")
    .replaceAll(MARK, "");
  const commands: string[] = [];
  const marked = prose.replace(COMMAND, (match, ticked?: string, quoted?: string, plain?: string) => {
    const command = (ticked ?? quoted ?? plain ?? "").trim();
    // In quotes stands the whole sentence as often as the command alone.
    const isCommand = plain || ((isRunner(command) || SCRIPT.test(command)) && !(quoted && / pass/.test(command)));
    if (isCommand) commands.push(command);
    return isCommand ? MARK : match;
  });
  const countIn = (part: string): number => part.split(MARK).length - 1;
  const named = [...marked.matchAll(DEMAND)].flatMap(({ 0: list, index }) => {
    const before = marked.slice(0, index);
    const sentence = before.split(/[.!?]\s|\n/).at(-1) ?? "";
    if (WAIVER.test(sentence) && !PRECAUTION.test(sentence) && !/\b(?:so|and make)\b[^,;]*$/i.test(sentence)) return [];
    return commands.slice(countIn(before), countIn(before) + countIn(list));
  });
  return [...new Set(named)];
}
