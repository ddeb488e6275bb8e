// Modal dialogs.

import { h } from "../dom.js";

/** Resolves to whether the user chose `action`. Without one, the dialog only informs. */
export function showDialog(heading, body, action) {
  const close = (answer) => () => dialog.close(answer);
  const buttons = h(
    "footer",
    h("button", { onclick: close(""), autofocus: !action }, action ? "Cancel" : "Close"),
    action && h("button.primary", { onclick: close("yes"), autofocus: true }, action),
  );
  const dialog = h("dialog", { "aria-label": heading }, h("h2", heading), body, buttons);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

export const ask = (question, explanation, action) => showDialog(question, h("p", explanation), action);
