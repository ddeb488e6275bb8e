// The fields of a memory, as a form.

import { fill, h } from "../dom.js";
import { field, select, typeSelect } from "./fields.js";

const SEVERITIES = { "": "None", warning: "Warning: break it only with cause", error: "Error: never break it" };
const LISTS = { tags: /[,\n]/, paths: /\n/, commands: /\n/, applies_when: /\n/ };

/** What each control shows for a memory. */
export const typedValues = (memory) => ({
  type: memory.type ?? "fact",
  title: memory.title ?? "",
  content: memory.content ?? "",
  context: memory.context ?? "",
  summary: memory.summary ?? "",
  severity: memory.severity ?? "",
  tags: (memory.tags ?? []).join(", "),
  paths: (memory.paths ?? []).join("\n"),
  commands: (memory.commands ?? []).join("\n"),
  applies_when: (memory.applies_when ?? []).join("\n"),
  forbid_command: memory.forbid_command ?? "",
});

export function memoryForm(types, values) {
  const text = (name, attributes) => h("textarea", { dir: "auto", ...attributes }, values[name]);
  const controls = {
    type: typeSelect(types, values.type),
    title: h("input", { dir: "auto", value: values.title }),
    content: text("content", { rows: 7, required: true, placeholder: "One learning, in plain words or Markdown" }),
    context: text("context", { rows: 2, placeholder: "What goes wrong without it" }),
    summary: text("summary", { rows: 1 }),
    severity: select(SEVERITIES, values.severity),
    tags: h("input", { value: values.tags, placeholder: "billing, retries" }),
    paths: text("paths", { rows: 2, placeholder: "src/billing/**" }),
    commands: text("commands", { rows: 2, placeholder: "git tag*", spellcheck: "false" }),
    applies_when: text("applies_when", { rows: 2, placeholder: "adding an endpoint" }),
    forbid_command: text("forbid_command", { rows: 1, placeholder: "^git push .*--force", spellcheck: "false" }),
  };
  const description = h("span");
  const describe = () => fill(description, types.find((type) => type.name === controls.type.value)?.description);
  controls.type.addEventListener("change", describe);
  describe();

  const typed = () => Object.fromEntries(Object.entries(controls).map(([name, control]) => [name, control.value]));

  /** The arguments for the fields that differ from `before`. The others stay byte for byte as they are. */
  function changesFrom(before) {
    const changed = Object.entries(typed()).filter(([name, value]) => value !== before[name].replace(/\r\n?/g, "\n"));
    return Object.fromEntries(changed.map(([name, value]) => [name, argument(name, value)]));
  }

  function set(name, value) {
    controls[name].value = value;
    describe();
  }

  const elements = [
    field("Type", controls.type, description),
    field("Content", controls.content),
    field("Title", controls.title, "Optional. Whom or what it is about, if the content does not say."),
    field("Why it matters", controls.context, "Optional. An agent follows a rule better when it knows the reason."),
    h("div.pair", field("Tags", controls.tags), field("Severity", controls.severity)),
    h(
      "details",
      { open: Boolean(values.summary || values.paths) },
      h("summary", "Summary and files"),
      field("Summary", controls.summary, "One line that stands for a long memory."),
      field("Files it applies to", controls.paths, "One pattern a line."),
    ),
    h(
      "details",
      { open: Boolean(values.applies_when || values.commands || values.forbid_command) },
      h("summary", "Tasks and commands"),
      field("Applies when", controls.applies_when, "One kind of work a line, in the words of someone who asks for it."),
      field("Commands it applies to", controls.commands, "One shell pattern a line."),
      field("Forbidden command", controls.forbid_command, "An RE2 pattern. With severity Error, an agent is refused."),
    ),
  ];
  return { elements, controls, typed, changesFrom, set };
}

function argument(name, value) {
  if (!(name in LISTS)) return name === "content" ? value.trimEnd() : value.trim();
  const items = value.split(LISTS[name]).map((item) => item.trim());
  return items.map((item) => (name === "tags" ? item.replace(/^#/, "") : item)).filter(Boolean);
}
