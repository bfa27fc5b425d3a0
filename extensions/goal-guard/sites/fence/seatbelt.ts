// The fence on macOS: a Seatbelt profile, which @anthropic-ai/sandbox-runtime writes. It fences writes, and for a probe
// also the network and the home folder. A site cannot have a loopback of its own there.

import type { wrapCommandWithSandboxMacOS } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import type { Walls } from "./policy.ts";
import { flattenWritable, type Policy, subtract } from "./policy.ts";

/** The library's manager holds one policy for a whole process, and we need one for each site. So its version is pinned. */
const LIBRARY = "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";

export async function openSeatbelt(policy: Policy): Promise<Walls> {
  const { probe, hidden, visible, records } = policy;
  const wrap: typeof wrapCommandWithSandboxMacOS = (await import(LIBRARY)).wrapCommandWithSandboxMacOS;
  const writable = flattenWritable(policy);
  const line = wrap({
    command: 'exec "$@"',
    needsNetworkRestriction: probe !== undefined,
    ...{ allowLocalBinding: true, allowPty: true, allowGitConfig: true, allowMachLookup: ["*"] },
    readConfig: { denyOnly: [], literalDenyOnly: hidden, literalAllowWithinDeny: [...visible, ...writable] },
    // `allowByDefault` only drops the library's own list of files that no command may write, such as .vscode/.
    writeConfig: {
      ...{ allowOnly: [], denyWithinAllow: [], allowByDefault: true },
      literalAllowOnly: ["/dev", ...writable],
      literalDenyWithinAllow: records.flatMap((folder) => subtract(folder, writable)),
    },
  });
  return { wrapper: ["/bin/sh", "-c", `exec ${line} fence "$@"`, "sh"], env: {} };
}
