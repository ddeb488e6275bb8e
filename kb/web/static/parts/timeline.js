// A memory's versions, newest first.

import { h } from "../dom.js";
import { label } from "../format.js";
import { wordDiff } from "./diff.js";
import { button, when } from "./layout.js";

export function timeline(versions, restore) {
  return h(
    "ol.timeline",
    versions.map((version, place) => entry(version, place === 0, restore)),
  );
}

function entry(version, isLatest, restore) {
  const isPresent = isLatest && !version.deleted;
  const heading = h(
    "header",
    h("strong", version.deleted ? "Forgotten" : `Version ${version.number}`),
    isPresent && h("span.badge", "current"),
    version.reason && h("span.badge", version.reason),
    h("small", version.author && `${version.author}, `, when(version.date)),
    version.commit ? h("code", version.commit.slice(0, 8)) : h("span.badge", "uncommitted"),
    !isPresent && !version.deleted && button("Restore", null, () => restore(version.number), "end"),
  );
  const field = ([name, before, after]) =>
    h("p.diff", h("small", `${label(name)}: `), before && h("del", before), " ", after && h("ins", after));
  return h("li", heading, version.words.length > 0 && wordDiff(version.words), version.fields.map(field));
}
