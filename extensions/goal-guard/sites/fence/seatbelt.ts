// The fence on macOS: a Seatbelt profile, which @anthropic-ai/sandbox-runtime writes. It fences writes, and for a probe
// also the network and the home folder. A site cannot have a loopback of its own there.

import { execa } from "execa";
import type { Walls } from "./policy.ts";
import { flattenWritable, type Policy, subtract } from "./policy.ts";

const PROGRAM = "/usr/bin/sandbox-exec";
const DENY_BY_DEFAULT = /^\(deny default .*$/m;
/** A sandbox may not start a setuid program, which ps is. */
const ALLOW_PS = '(allow process-exec* (literal "/bin/ps") (with no-sandbox))';

export async function openSeatbelt(policy: Policy): Promise<Walls> {
  const { probe } = policy;
  const profile = await askForProfile(policy);
  // The library denies all that it does not list: a signal to the job of an earlier command, PostgreSQL's shared memory,
  // a browser's Mach services, the GPU. We deny only what the policy does, and the library's rules then open that in part.
  const denied = probe ? "file-write* network* signal appleevent-send lsopen job-creation" : "file-write*";
  const opened = profile.replace(DENY_BY_DEFAULT, `(allow default)\n(deny ${denied})`);
  return {
    wrapper: [PROGRAM, "-p", probe ? opened : `${opened}\n${ALLOW_PS}`],
    // Seatbelt does not know Java's dual-stack sockets for the loopback.
    env: probe ? { JAVA_TOOL_OPTIONS: "-Djava.net.preferIPv4Stack=true" } : {},
  };
}

async function askForProfile(policy: Policy): Promise<string> {
  const { probe, hidden, visible, records } = policy;
  // The library's manager holds one policy for a whole process, and we need one for each site. So its version is pinned.
  const { wrapCommandWithSandboxMacOS: wrap } = await import(
    "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js"
  ).catch(() => {
    throw new Error("The optional package @anthropic-ai/sandbox-runtime is not installed.");
  });
  const writable = flattenWritable(policy);
  const line = wrap({
    command: ":",
    needsNetworkRestriction: probe !== undefined,
    ...{ allowLocalBinding: true, allowUnixSockets: writable, allowPty: true },
    readConfig: { denyOnly: [], literalDenyOnly: hidden, literalAllowWithinDeny: [...visible, ...writable] },
    // `allowByDefault` only drops the library's own list of files that no command may write, such as .vscode/.
    writeConfig: {
      ...{ allowOnly: [], denyWithinAllow: [], allowByDefault: true },
      literalAllowOnly: ["/dev", ...writable],
      literalDenyWithinAllow: records.flatMap((folder) => subtract(folder, writable)),
    },
  });
  // The library gives only a command line, which a shell splits.
  const words = (await execa("/bin/sh", { input: `printf '%s\\0' ${line}` })).stdout.split("\0");
  const profile = words[words.indexOf(PROGRAM) + 2] ?? "";
  if (!DENY_BY_DEFAULT.test(profile)) throw new Error("@anthropic-ai/sandbox-runtime is not the version that we pin.");
  return profile;
}
