// The package's own files. This module lies two folders deep, and so does every file that scripts/ builds.

import { fileURLToPath } from "node:url";

export const inPackage = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const PI_ENTRY: string = inPackage("extensions/goal-guard.ts");
