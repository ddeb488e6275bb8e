// A short message that goes by itself.

import { h } from "../dom.js";
import { capital } from "../format.js";

const MOST = 3;

export function toast(message, { tone = "plain", undo } = {}) {
  const shelf = document.getElementById("toasts");
  const undoButton = undo && h("button.quiet", { onclick: () => (element.remove(), undo()) }, "Undo");
  const element = h(`div.toast.${tone}`, h("span", capital(message)), undoButton);
  for (const earlier of [...shelf.children]) {
    if (earlier.textContent === element.textContent || shelf.children.length >= MOST) earlier.remove();
  }
  shelf.append(element);
  setTimeout(() => element.remove(), undo || tone === "bad" ? 10_000 : 4000);
}

/** Say what a write did, and where it was committed or why it was not. */
export function toastWritten(done, written, options) {
  const where = written.committed ? `Committed ${written.commit.slice(0, 8)} on ${written.branch}.` : "";
  const why = written.note && !written.committed ? `Not committed: ${written.note}.` : "";
  toast(written.outcome === "unchanged" ? "Nothing to change." : `${done}. ${where}${why}`, options);
}
