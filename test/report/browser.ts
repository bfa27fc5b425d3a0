// Opens a report in real Chromium, and notes all that the page tries to do.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { onTestFinished } from "vitest";

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((dir) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(dir, name)))
  .find(existsSync);

/** Skips the test where there is no Chromium. Every attempt on the page is unfolded. */
export async function browse(file, skip) {
  if (!executablePath) skip("There is no chromium on the PATH.");
  const browser = await chromium.launch({ executablePath });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ offline: true });
  const url = pathToFileURL(file).href;
  const incidents = [];
  page.on("request", (request) => request.url() !== url && incidents.push(request.url()));
  page.on("console", (message) => incidents.push(message.text()));
  page.on("dialog", (dialog) => incidents.push("dialog") && dialog.dismiss());
  await page.goto(url);
  await page.$$eval("details", (all) => all.map((details) => details.setAttribute("open", "")));
  return { page, incidents, text: await page.innerText("body") };
}
