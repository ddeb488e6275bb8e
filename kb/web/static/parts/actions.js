// What can be done to a stored memory, as buttons and as keys.

import { address, go, memoryAddress } from "../address.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { title } from "../format.js";
import { ask } from "./dialog.js";
import { button, placeOf } from "./layout.js";
import { toast, toastWritten } from "./toast.js";

const ACTIONS = [
  { key: "e", does: "Edit", name: () => "Edit", run: (memory) => go(address("edit", { id: memory.ref })) },
  { key: "p", does: "Pin or unpin", name: (memory) => (memory.pinned ? "Unpin" : "Pin"), run: pin },
  { key: "m", does: "Mute or unmute", name: (memory) => (memory.muted ? "Unmute" : "Mute"), run: mute },
  { key: "r", does: "Resolve or reopen", name: (m) => (m.status === "resolved" ? "Reopen" : "Resolve"), run: resolve },
  { key: "f", does: "Forget", name: () => "Forget", run: forget },
];

/** A source's rule is changed in its own file. */
const allowed = (memory) => ACTIONS.filter((action) => !placeOf(memory) || action.run === mute);

/** `subject` gives the memory that is meant at the moment, if any. `then` runs after each action. */
export function memoryActions(subject, then) {
  const perform = async (action) => {
    if (!subject() || !allowed(subject()).includes(action)) return;
    await action.run(subject());
    await then();
  };
  return {
    keys: ACTIONS.map((action) => ({ keys: [action.key], does: action.does, run: () => perform(action) })),
    buttons: (memory) =>
      h(
        "div.actions",
        allowed(memory).map((a) => button(a.name(memory), a.key, () => perform(a))),
      ),
  };
}

async function pin({ ref, pinned }) {
  toastWritten(
    pinned ? "Unpinned" : "Pinned to every opening brief",
    await call(pinned ? "unpin" : "pin", { id: ref }),
  );
}

async function mute({ ref, muted }) {
  await call(muted ? "unmute" : "mute", { id: ref });
  toast(muted ? "Unmuted." : "Muted. It stays out of your own agents' context only.");
}

async function resolve({ ref, status }) {
  const reopen = status === "resolved";
  toastWritten(reopen ? "Reopened" : "Resolved, and no longer recalled", await call("resolve", { id: ref, reopen }));
}

async function forget(memory) {
  const explanation = `“${title(memory)}” will be removed. Its history stays, so it can be restored.`;
  if (!(await ask("Forget this memory?", explanation, "Forget"))) return;
  const undo = async () => {
    const restored = await call("restore", { id: memory.ref });
    toastWritten("Restored", restored);
    go(memoryAddress(restored.memory));
  };
  toastWritten("Forgotten", await call("forget", { id: memory.ref }), { undo });
}
