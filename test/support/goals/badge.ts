// A goal whose result is a picture: a script draws a badge in the colour that a file names.

import { crc32, deflateSync } from "node:zlib";
import { call, check, goalFile, write } from "../project.ts";

/** A PNG of one colour. */
export function png(rgb, width = 8, height = 8) {
  const number = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const chunk = (type, data) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([number(data.length), body, number(crc32(body))]);
  };
  const rows = Buffer.from(`00${rgb.repeat(width)}`.repeat(height), "hex");
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.concat([number(width), number(height), Buffer.from([8, 2, 0, 0, 0])])),
    chunk("IDAT", deflateSync(rows)),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

export const RED = png("ff0000");
export const BLUE = png("0000ff");

export const BADGE = {
  files: {
    ".gitignore": "shots/\n",
    "red.png": RED,
    "blue.png": BLUE,
    colour: "red",
    "draw.sh": 'mkdir -p shots; cp "$(cat colour).png" "$1"\n',
  },
  goal: goalFile({ criteria: [check("draws", "sh draw.sh shots/check.png")] }, "Make the badge blue.\n"),
};

export const paint = write({ colour: "blue" });
export const shoot = call("run", { command: "sh draw.sh shot.png", show: ["shot.png"] });
export const look = (path, side?) => call("read_file", { path, side });
