// Writes docs/schemas/*.json from the zod types.

import { mkdirSync, writeFileSync } from "node:fs";
import { SCHEMAS_DIR, schemaFiles } from "./schemas/files.ts";

mkdirSync(SCHEMAS_DIR, { recursive: true });
for (const [name, text] of schemaFiles()) writeFileSync(new URL(name, SCHEMAS_DIR), text);
