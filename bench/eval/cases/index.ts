// Every case. Each half has the same languages and the same kinds.

import type { Case } from "../case.ts";
import { cache } from "./cache.ts";
import { duration } from "./duration.ts";
import { formats } from "./formats.ts";
import { jobs } from "./jobs.ts";
import { logger } from "./logger.ts";
import { manual } from "./manual.ts";
import { pages } from "./pages.ts";
import { port } from "./port.ts";
import { retries } from "./retries.ts";
import { session } from "./session.ts";
import { shipping } from "./shipping.ts";
import { signup } from "./signup.ts";
import { slug } from "./slug.ts";
import { stack } from "./stack.ts";
import { tracking } from "./tracking.ts";
import { upload } from "./upload.ts";

export const CASES: Case[] = [
  slug,
  logger,
  shipping,
  upload,
  port,
  session,
  cache,
  manual,
  pages,
  formats,
  jobs,
  signup,
  stack,
  duration,
  tracking,
  retries,
].flat();
