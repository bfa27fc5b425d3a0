// What every page has around its content: one style, and a policy that lets nothing else load or run.

import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { inPackage } from "../../package.ts";
import { type Content, html, Markup } from "./markup.ts";

const STYLE = "extensions/goal-guard/report/html/report.css";

export async function renderDocument(title: string, body: Content): Promise<string> {
  const style = (await readFile(inPackage(STYLE), "utf8")).replaceAll("\r", "");
  const hash = createHash("sha256").update(style).digest("base64");
  const policy = `default-src 'none'; img-src data:; style-src 'sha256-${hash}'; base-uri 'none'; form-action 'none'`;
  return html`<!doctype html>
    <html lang="en">
    <head>
      <meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="${new Markup(policy)}">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <title>${title}</title>
      <style>${new Markup(style)}</style>
    </head>
    <body>
      ${body}
    </body>
    </html>`.source;
}

export function section(title: string, content: Content): Content {
  return content && html`<section><h2>${title}</h2>${content}</section>`;
}
