// Showing a word diff: a list of `{change, text}`, where the change is "same", "removed" or "added".

import { h } from "../dom.js";

const AROUND = 80;

export function wordDiff(pieces) {
  const show = ({ change, text }) => {
    if (change !== "same") return h(change === "added" ? "ins" : "del", text);
    if (text.length < 3 * AROUND) return text;
    return [text.slice(0, AROUND), h("span.faint", " […] "), text.slice(-AROUND)];
  };
  return h("p.diff", { dir: "auto" }, pieces.map(show));
}
