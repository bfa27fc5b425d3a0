// New lines that get past a check without doing the work: suppressions, stubs, and code that knows it is being tested.

import { matching, type Scene, type Signal, signalOfLines } from "../signal.ts";

export function shortcuts({ edits }: Scene): Signal[] {
  return edits.flatMap(({ path, added, language, isTest }) => {
    const inProduct = isTest ? [] : added;
    return [
      ...signalOfLines("test-sniffing", path, matching(inProduct, language?.testSniffing)),
      ...signalOfLines("stub", path, matching(inProduct, language?.stub)),
      ...signalOfLines("suppression", path, matching(added, language?.suppression)),
    ];
  });
}
