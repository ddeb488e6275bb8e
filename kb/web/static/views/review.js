// The queue of proposals, one key for each decision.

import { call, coalesced } from "../api.js";
import { fill, h, refill } from "../dom.js";
import { count, title } from "../format.js";
import { movingKeys } from "../keys.js";
import { ask } from "../parts/dialog.js";
import { drafts } from "../parts/drafts.js";
import { field, typeSelect } from "../parts/fields.js";
import { button, empty, note, typeBadge } from "../parts/layout.js";
import { ACTIONS, proposalCards, rivals } from "../parts/proposal.js";
import { toast, toastWritten } from "../parts/toast.js";

const MOST_LISTED = 200;

export function review() {
  let queue = [];
  let waiting = 0;
  let selected = null;
  /** The proposal on the screen. Only what has been shown can be decided. */
  let shown = null;
  let editor = null;
  let deciding = null;
  const ticked = new Set();
  const [bulk, list, detail] = [h("div.bulk"), h("div.rows"), h("article.detail", { "aria-label": "Proposal" })];
  const panes = [h("div.results", bulk, list), detail];
  const element = h("div.review");
  const place = () => queue.findIndex(({ id }) => id === selected);

  const refresh = coalesced(async () => {
    const all = await call("pending", { compare: false });
    const before = Math.max(place(), 0);
    [queue, waiting] = [all.slice(0, MOST_LISTED), all.length];
    for (const id of ticked) if (!queue.some((proposal) => proposal.id === id)) ticked.delete(id);
    if (editor) return showList();
    if (place() < 0) selected = queue[Math.min(before, queue.length - 1)]?.id;
    element.classList.toggle("bare", !queue.length);
    if (!queue.length) return fill(element, nothing());
    if (!element.contains(detail)) fill(element, panes);
    showList();
    await loadDetail();
  });

  const loadDetail = coalesced(async () => {
    const [proposal] = await call("pending", { id: selected }).catch(unlessDecided);
    const cards = proposal && (await proposalCards(proposal));
    if (!proposal || proposal.id !== selected || editor) return;
    shown = proposal;
    const buttons = [
      button("Approve", "a", approve, "primary"),
      rivals(proposal).length > 0 && button("Supersede", "s", supersede),
      proposal.action !== "retire" && button("Edit", "e", startEditing),
      button("Deny", "d", deny),
    ];
    refill(detail, h("div.actions", buttons, h("small.end", `${place() + 1} of ${waiting}`)), cards);
  });

  function showList() {
    const all = h("input", {
      type: "checkbox",
      checked: ticked.size === queue.length,
      onchange: tickAll,
      "data-key": "all",
    });
    all.indeterminate = ticked.size > 0 && ticked.size < queue.length;
    const tally = ticked.size ? `${ticked.size} ticked` : count(waiting, "proposal");
    const buttons = ticked.size > 0 && [button("Approve", "A", approveTicked, "end"), button("Deny", "D", denyTicked)];
    refill(bulk, h("label.tick", all, tally), buttons);
    refill(list, queue.map(row), waiting > queue.length && note("The rest appear as you decide these."));
  }

  function row(proposal) {
    const { id } = proposal;
    const box = { type: "checkbox", checked: ticked.has(id), onchange: () => tick(id), "data-key": `tick ${id}` };
    const kind = proposal.action !== "add" && h("span.badge", ACTIONS[proposal.action]);
    return h(
      "div.row.proposal",
      { "aria-current": id === selected },
      h("input", { ...box, "aria-label": `Tick: ${title(proposal)}` }),
      h(
        "button",
        { onclick: () => choose(id), "data-key": id },
        h("span.title", { dir: "auto" }, title(proposal)),
        h("span.meta", typeBadge(proposal.type), kind, h("small.clip", proposal.source)),
      ),
    );
  }

  function choose(id) {
    if (!id) return;
    [selected, editor] = [id, null];
    showList();
    list.children[place()]?.scrollIntoView({ block: "nearest" });
    loadDetail();
  }

  function tick(id) {
    if (id && !ticked.delete(id)) ticked.add(id);
    showList();
  }

  function tickAll() {
    if (ticked.size === queue.length) ticked.clear();
    else for (const { id } of queue) ticked.add(id);
    showList();
  }

  async function decide(operation, parameters, announce) {
    if (!shown || shown.id !== selected || deciding === shown.id) return;
    const id = (deciding = shown.id);
    try {
      announce(await call(operation, { id, ...parameters }));
      drafts.delete(id);
      if (selected === id) shown = editor = null;
    } finally {
      deciding = null;
      refresh();
    }
  }

  const approved = (saved) => toastWritten(saved.outcome === "merged" ? "Approved and merged" : "Approved", saved);
  const supersede = () =>
    shown && rivals(shown).length && !editor && decide("approve", { supersedes: rivals(shown) }, approved);
  const deny = () => decide("deny", {}, () => toast("Denied. It will not be proposed again."));

  async function approve() {
    if (editor && shown.target && (await hasTargetChanged())) {
      editor = null;
      await loadDetail();
      await startEditing();
      return toast("Not approved yet: the memory was changed meanwhile. Your text is still here.", { tone: "bad" });
    }
    return decide("approve", editor?.() ?? {}, approved);
  }

  /** An edited proposal replaces whatever its target says, so the reviewer must have seen that. */
  async function hasTargetChanged() {
    const { id, nearest } = shown;
    const [fresh] = await call("pending", { id });
    return fresh.nearest?.version !== nearest?.version;
  }

  async function approveTicked() {
    const ids = [...ticked];
    if (!ids.length || !(await ask(`Approve ${count(ids.length, "proposal")}?`, "They go into one commit.", "Approve")))
      return;
    const { approved, last, failures } = await call("approve_many", { ids });
    if (last) toastWritten(`Approved ${count(approved, "proposal")}`, { ...last, outcome: null });
    if (failures.length) toast(`${failures.length} could not be approved: ${failures[0]}`, { tone: "bad" });
    refresh();
  }

  async function denyTicked() {
    const ids = [...ticked];
    const question = `Deny ${count(ids.length, "proposal")}?`;
    if (!ids.length || !(await ask(question, "They will not be proposed again.", "Deny"))) return;
    for (const id of ids) await call("deny", { id }).catch(unlessDecided);
    toast(`Denied ${count(ids.length, "proposal")}.`);
    refresh();
  }

  async function startEditing() {
    const types = await call("types");
    if (!shown || shown.id !== selected || shown.action === "retire" || editor) return;
    const start = drafts.get(shown.id) ?? shown;
    const [type, content] = [typeSelect(types, start.type), h("textarea", { rows: 6, dir: "auto" }, start.content)];
    editor = () => ({ content: content.value.trimEnd(), type: type.value });
    const oninput = () => drafts.set(shown.id, editor());
    detail
      .querySelector(".card")
      .replaceWith(
        h(
          "section.card",
          { oninput },
          h("h2", "Edit before approving"),
          field("Type", type),
          field("Content", content),
          detail.querySelector(".quotation"),
        ),
      );
    fill(detail.firstChild, button("Approve", "Ctrl ↵", approve, "primary"), button("Cancel", null, stopEditing));
    content.focus();
  }

  function stopEditing() {
    drafts.delete(selected);
    editor = null;
    refresh();
  }

  const keys = [
    ...movingKeys((step) => choose(queue[place() + step]?.id)),
    { keys: ["a", "Ctrl+Enter"], does: "Approve", run: approve },
    { keys: ["s"], does: "Approve, and supersede what it contradicts", run: supersede },
    { keys: ["e"], does: "Edit", run: startEditing },
    { keys: ["d"], does: "Deny", run: deny },
    { keys: ["x"], does: "Tick", run: () => tick(selected) },
    { keys: ["X"], does: "Tick all or none", run: tickAll },
    { keys: ["A"], does: "Approve the ticked", run: approveTicked },
    { keys: ["D"], does: "Deny the ticked", run: denyTicked },
  ];
  return { title: "Review", element, keys, refresh };
}

/** Someone else may have decided it a moment ago. */
function unlessDecided(failure) {
  if (failure.kind !== "NotFoundError") throw failure;
  return [];
}

function nothing() {
  const text = [
    "What your agents propose waits here, and so does what ",
    h("code", "kb extract"),
    " finds in a conversation.",
  ];
  return empty("Nothing to review", text);
}
