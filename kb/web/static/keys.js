// Keyboard shortcuts. One is `{keys, does, run}`, with `repeats` if holding the key down may repeat it.

import { h } from "./dom.js";
import { showDialog } from "./parts/dialog.js";

const SHOWN = { ArrowDown: "↓", ArrowUp: "↑", Escape: "Esc" };
const IN_ANY_FIELD = ["Ctrl+Enter", "Escape"];
const IN_SEARCH_BOX = ["ArrowDown", "ArrowUp", "Enter"];

export function listenForKeys(shortcuts) {
  document.addEventListener("keydown", (event) => {
    if (event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
    const key = event.ctrlKey || event.metaKey ? `Ctrl+${event.key}` : event.key;
    if (belongsToControl(key, event.target)) return;
    const shortcut = shortcuts().find(({ keys }) => keys.includes(key));
    if (!shortcut) return;
    event.preventDefault();
    if (!event.repeat || shortcut.repeats) shortcut.run(key);
  });
}

function belongsToControl(key, target) {
  if (target.matches("input:not([type=checkbox]), textarea, select")) {
    return !IN_ANY_FIELD.includes(key) && !(target.type === "search" && IN_SEARCH_BOX.includes(key));
  }
  return key === "Enter" && target.matches("a, button, summary");
}

export const movingKeys = (move) => [
  { keys: ["j", "ArrowDown"], does: "Next", run: () => move(1), repeats: true },
  { keys: ["k", "ArrowUp"], does: "Previous", run: () => move(-1), repeats: true },
];

export function showKeys(groups) {
  const row = ({ keys, does }) => [
    h(
      "dt",
      keys.map((key) => h("kbd", SHOWN[key] ?? key)),
    ),
    h("dd", does),
  ];
  const sections = Object.entries(groups)
    .filter(([, shortcuts]) => shortcuts.length)
    .map(([name, shortcuts]) => h("section", h("h3", name), h("dl", shortcuts.map(row))));
  return showDialog("Keyboard shortcuts", h("div.shortcuts", sections));
}
