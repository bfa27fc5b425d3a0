// The fence on a Linux that refuses namespaces, as containers do. Landlock fences writes, and nothing else. Node cannot
// make its three system calls, so the Perl that comes with git makes them, and then becomes the command.

import { guardMarked } from "../../process/kill-tree.ts";
import type { Walls } from "./policy.ts";
import { flattenWritable, type Policy } from "./policy.ts";

/** The number of the system call `prctl`. Landlock's own are the same everywhere. */
const PRCTL: Record<string, number> = { x64: 157, arm64: 167, riscv64: 167 };

/**
 * Its arguments are that number, the writable paths, `--` and the command. The rights are every way to write, make,
 * remove and move a file. Version 2 of Landlock brought moves between folders, and version 3 truncation. Root gives up
 * CAP_SYS_ADMIN and CAP_PERFMON, with either of which it could read the keys in pi's own environment.
 */
const LAUNCHER = `
my $prctl = 0 + shift;
my $version = syscall(444, 0, 0, 1);
die "This kernel has no Landlock of version 2 or later.\\n" if $version < 2;
my $on_files = 0x2 | ($version > 2 ? 0x4000 : 0);
my $on_folders = $on_files | 0x3ff0;
my $ruleset = syscall(444, my $handled = pack("Q", $on_folders), 8, 0);
while ((my $path = shift) ne "--") {
  sysopen(my $opened, $path, 0x200000) or next;
  my $rule = pack("Ql", -d $path ? $on_folders : $on_files, fileno $opened);
  syscall(445, $ruleset, 1, $rule, 0) == 0 or die "Landlock refused $path: $!\\n";
}
syscall($prctl, 24, 21), syscall($prctl, 24, 38) if $> == 0;
syscall($prctl, 38, 1, 0, 0, 0) == 0 and syscall(446, $ruleset, 0) == 0 or die "Landlock failed: $!\\n";
exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!\\n";`;

export async function openLandlock(policy: Policy): Promise<Walls> {
  const prctl = PRCTL[process.arch];
  if (!prctl) throw new Error(`Landlock is not set up for ${process.arch}.`);
  const writable = ["/dev", "/proc", ...flattenWritable(policy)];
  // No namespace takes the worker's jobs along when we are killed.
  const jobs = guardMarked();
  return {
    wrapper: ["perl", "-e", LAUNCHER, String(prctl), ...writable, "--"],
    // Perl would warn of a locale that is not installed.
    env: { PERL_BADLANG: "0", ...jobs.env },
    close: async () => jobs.release(),
  };
}
