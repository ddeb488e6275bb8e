// Writing a new memory, or changing a stored one.

import { address, go, memoryAddress } from "../address.js";
import { call, coalesced } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, label, memories } from "../format.js";
import { live } from "../live.js";
import { wordDiff } from "../parts/diff.js";
import { drafts } from "../parts/drafts.js";
import { field, matchBox, select } from "../parts/fields.js";
import { memoryForm, typedValues } from "../parts/form.js";
import { button, card, empty, note } from "../parts/layout.js";
import { markdown } from "../parts/markdown.js";
import { toastWritten } from "../parts/toast.js";

const REASONS = {
  correction: "Correction: it was wrong",
  observation: "Observation: something new was seen",
  inference: "Inference: it follows from other things",
  decay: "Decay: it has gone out of date",
};
const SCOPES = { "": "This project, unless the type is User", global: "Global: only me, in every project" };
const TYPING_PAUSE = 250;

export function edit(parameters) {
  const id = parameters.get("id");
  const element = h("div.page.columns.editor");
  const title = id ? "Edit memory" : "New memory";
  let editor = null;

  const refresh = coalesced(async () => {
    if (editor) return editor.check();
    try {
      const [types, stored] = await Promise.all([call("types"), id && call("show", { id })]);
      editor = openEditor(element, title, id, types, stored);
    } catch (failure) {
      fill(element, empty("This memory cannot be edited", capital(failure.message)));
    }
  });
  const keys = [{ keys: ["Ctrl+Enter"], does: "Save", run: () => editor?.submit() }];
  return { title, tab: id && "browse", element, keys, refresh };
}

function openEditor(element, title, id, types, stored) {
  const key = address("edit", { id });
  // What the user started from. Its version goes with the save, so that no later edit is overwritten.
  let origin = drafts.get(key)?.origin ?? stored ?? {};
  let timer = null;
  const form = memoryForm(types, drafts.get(key)?.typed ?? typedValues(origin));
  const choice = id ? select(REASONS, "correction") : select(SCOPES, "");
  const superseded = new Set();
  let clashes = [];
  const caution = h("span.caution");
  const [alert, matches, preview] = [h("div", { role: "alert" }), h("div"), h("div")];
  const saveButton = button("Save", "Ctrl ↵", () => sheet.requestSubmit(), "primary");
  const changes = () => form.changesFrom(typedValues(origin));
  const scope = () => (id ? origin.namespace_id : live.pulse?.scopes.length === 1 ? "global" : choice.value || null);

  const sheet = h(
    "form.card",
    { oninput, onsubmit: (event) => (event.preventDefault(), save()) },
    h("h1", title),
    form.elements,
    id ? field("Kind of change", choice) : live.pulse?.scopes.length !== 1 && field("Keep it in", choice),
    alert,
    h(
      "div.actions",
      saveButton,
      button("Cancel", null, () => leave(id ? address("memory", { id }) : "#/browse")),
      caution,
    ),
  );

  const check = coalesced(async () => {
    const { content, type, severity } = form.typed();
    if (!content.trim()) {
      fill(caution);
      fill(matches, note("As you type, the memories that this repeats or contradicts appear here."));
      return fill(preview, note("Nothing to show yet."));
    }
    fill(preview, await markdown(content, origin.path));
    const found = await call("similar", {
      content,
      type: types.some(({ name }) => name === type) ? type : null, // A file may have a type that kb does not know.
      title: form.typed().title,
      severity,
      scope: scope(),
      paths: changes().paths ?? origin.paths,
    });
    const others = found.filter(({ memory }) => memory.id !== origin.id);
    clashes = others.filter(({ relation }) => relation !== "similar").map(({ memory }) => memory.id);
    fill(caution, clashes.length > 0 && `It repeats or contradicts ${memories(clashes.length)}.`);
    const offered = others.filter(({ memory }) => maySupersede(memory)).map(({ memory }) => memory.id);
    for (const name of superseded) if (!offered.includes(name)) superseded.delete(name);
    fill(matches, others.length ? others.map((match) => matchBox(match, !id && advice(match))) : note("None found."));
  });

  /** A project's file cannot name a global memory. */
  function maySupersede(memory) {
    const destination = scope() ?? (form.typed().type === "user" ? "global" : "repo");
    return destination === "global" || memory.namespace_id !== "global";
  }

  function advice({ relation, memory }) {
    if (relation === "duplicate") return note("Saving merges your text into this memory.");
    if (!maySupersede(memory)) return note("This is one of your global memories, so a project's cannot supersede it.");
    const onchange = (event) => superseded[event.target.checked ? "add" : "delete"](memory.id);
    return h(
      "label.tick",
      h("input", { type: "checkbox", checked: superseded.has(memory.id), onchange }),
      "Supersede it",
    );
  }

  function oninput() {
    if (Object.keys(changes()).length) drafts.set(key, { origin, typed: form.typed() });
    else drafts.delete(key);
    clearTimeout(timer);
    timer = setTimeout(check, TYPING_PAUSE);
  }

  function leave(destination) {
    clearTimeout(timer);
    drafts.delete(key);
    if (element.isConnected) go(destination);
  }

  /** A quick save comes before the check that follows typing. */
  async function findsNewClash() {
    const seen = clashes;
    await check();
    return clashes.some((clash) => !seen.includes(clash));
  }

  async function save(extra = {}) {
    if (saveButton.disabled) return;
    if (id && !Object.keys(changes()).length) return leave(address("memory", { id }));
    saveButton.disabled = true;
    try {
      if (await findsNewClash()) return fill(alert, note("Not saved yet. Look at what was found, then save again."));
      const written = id
        ? await call("evolve", { id, version: origin.version, reason: choice.value, ...changes(), ...extra })
        : await call("save", {
            ...changes(),
            scope: scope(),
            supersedes: [...superseded],
            source_tool: "web",
            ...extra,
          });
      toastWritten(written.outcome === "merged" ? "Merged into a memory that said the same" : "Saved", written);
      leave(id ? address("memory", { id }) : memoryAddress(written.memory));
    } catch (failure) {
      const anyway =
        failure.kind === "SecretError" && button("It is no secret: save it", null, () => save({ allow_secret: true }));
      if (id && failure.kind === "ChangedError") await showCollision(await call("show", { id }));
      else
        fill(alert, h("div.match.conflict", h("p", h("strong", "Not saved"), " ", capital(failure.message)), anyway));
      alert.scrollIntoView({ block: "nearest" });
    } finally {
      saveButton.disabled = false;
    }
  }

  async function showCollision(theirs) {
    const [before, after] = [typedValues(origin), typedValues(theirs)];
    const names = Object.keys(after).filter((name) => before[name] !== after[name]);
    const diffs = await Promise.all(
      names.map((name) => call("compare_words", { old: before[name], new: after[name] })),
    );
    const carryOn = () => {
      const mine = changes();
      for (const name of names) if (!(name in mine)) form.set(name, after[name]);
      origin = theirs;
      oninput();
      fill(alert, note("Work their change into your text if you want it, then save. Theirs stays in the history."));
      form.controls.content.focus();
    };
    const message = " The file was changed while you were editing. It is untouched, and your text is still here.";
    fill(
      alert,
      h(
        "div.match.conflict",
        h("p", h("strong", "Not saved"), message),
        names.map((name, place) => [h("h3", `Their ${label(name).toLowerCase()}`), wordDiff(diffs[place])]),
        h(
          "div.actions",
          button("Keep editing mine", null, carryOn),
          button("Drop mine, keep theirs", null, () => leave(address("memory", { id }))),
        ),
      ),
    );
  }

  fill(element, sheet, h("div.stack", card("Duplicates and conflicts", matches), card("Preview", preview)));
  form.controls.content.focus();
  check();
  return { check, submit: () => sheet.requestSubmit() };
}
