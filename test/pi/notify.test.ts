import { expect, test } from "vitest";
import { formatNotification } from "../../extensions/goal-guard/hosts/pi/notification.ts";

test.each([
  [{}, "\x1b]777;notify;a,b;c ]0,d e\x07\x07"],
  [{ TERM_PROGRAM: "iTerm.app" }, "\x1b]9;a,b: c ]0,d e\x07\x07"],
  [{ KITTY_WINDOW_ID: "1" }, "\x1b]99;i=wiggum:d=0;a,b\x1b\\\x1b]99;i=wiggum:p=body;c ]0,d e\x1b\\\x07"],
  [{ TMUX: "1" }, "\x1bPtmux;\x1b\x1b]777;notify;a,b;c ]0,d e\x07\x1b\\\x07"],
])("text cannot break out of the notification in %j", (env, sequence) => {
  expect(formatNotification("a;b", "c\x07\x1b]0;d\x9c\ne", env)).toBe(sequence);
});
