// In the judge's process: turns our parent's answer to a tool call into what the model gets.

import { writeFileSync } from "node:fs";
import { createReadTool, type ExtensionContext, getAgentDir, SettingsManager } from "@mariozechner/pi-coding-agent";
import type { ToolPart } from "../../../judge/judge.ts";
import { prompt } from "../../../text/prompts.ts";

type Content = ({ type: "text"; text: string } | { type: "image"; data: string; mimeType: string })[];

const IMAGE_FILE = "image";

/** Some providers put the images after the text of all results, so each caption gives its image's number. */
let imageCount = 0;

/** `details.shown` tells our parent which images the model really gets. */
export async function toToolResult(
  parts: ToolPart[],
  ctx: ExtensionContext,
): Promise<{ content: Content; details: { shown: number[] } }> {
  const content: Content = [];
  const shown: number[] = [];
  for (const { text, image } of parts) {
    const loaded = image && (await loadImage(image.data, ctx));
    if (image && typeof loaded === "object") {
      content.push({ type: "text", text: `${text} [image ${++imageCount}]` }, loaded);
      shown.push(image.id);
    } else content.push({ type: "text", text: loaded ? `${text} ${loaded}` : text });
  }
  return { content, details: { shown } };
}

/** The image at a size that providers take, or why the model cannot have it. pi itself would drop it and report nothing. */
async function loadImage(data: string, { cwd, model }: ExtensionContext): Promise<Content[number] | string> {
  const isBlocked = SettingsManager.create(cwd, getAgentDir()).getBlockImages();
  if (isBlocked || !model?.input.includes("image")) return prompt("images#blind");
  writeFileSync(IMAGE_FILE, data, "base64");
  const { content } = await createReadTool(cwd).execute("image", { path: IMAGE_FILE });
  return content.find(({ type }) => type === "image") ?? prompt("images#unreadable");
}
