// The cited images, before and after. They are part of the page, so that it can be passed on as one file.

import { extname, join } from "node:path";
import { readIfFile } from "../../files.ts";
import { IMAGES_FOLDER } from "../../judge/images.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { describeImage, listCitedImages, listSides } from "../images.ts";
import { type Content, html, Markup } from "./markup.ts";

const MOST_BYTES = 30_000_000;

export function imagesView({ state, dir }: Ledger): Content {
  let room = MOST_BYTES;

  function embed(file: string, alt: string): Markup {
    const bytes = readIfFile(join(dir, IMAGES_FOLDER, file));
    const place = `${IMAGES_FOLDER}/${file}`;
    if (!bytes) return html`<p class="quiet">${place} is gone from the run's folder.</p>`;
    if (bytes.length > room) return html`<p class="quiet">The page is full. See ${place} in the run's folder.</p>`;
    room -= bytes.length;
    // Masking would take base64 for a secret. The ledger's schema allows only the four formats as a file's ending.
    const source = new Markup(`data:image/${extname(file).slice(1)};base64,${bytes.toString("base64")}`);
    return html`<img src="${source}" alt="${alt}">`;
  }

  const figures = listCitedImages(state).map((image) => {
    const sides = listSides(image).map(
      ({ label, file }) => html`<div><small>${label}</small>${embed(file, `${label}: ${image.path}`)}</div>`,
    );
    return html`<figure><figcaption>${describeImage(image)}</figcaption><div class="sides">${sides}</div></figure>`;
  });
  return figures.length > 0 && figures;
}
