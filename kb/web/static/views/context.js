// What an agent would be told for a task, and why.

import { memoryAddress, remember } from "../address.js";
import { call, coalesced } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, label, memories, number } from "../format.js";
import { field, select } from "../parts/fields.js";
import { bar, button, card, empty, note, typeBadge } from "../parts/layout.js";
import { toast } from "../parts/toast.js";

const TYPING_PAUSE = 150;
const PARTS = {
  similarity: "Meaning",
  static_similarity: "Meaning, roughly",
  token_match: "Related words",
  crowding: "Like many others",
  paths: "Names a file",
};

export function context(parameters) {
  let timer = null;
  const task = h("textarea", { rows: 2, placeholder: "Add a retry to the payment webhook" }, parameters.get("task"));
  const budget = h("input", { type: "number", min: 0, placeholder: "Automatic", value: parameters.get("budget") });
  const file = h("input", { placeholder: "src/billing/webhook.py", value: parameters.get("file") });
  const agent = select({ "": "One that loads no files" }, "");
  let agents = null;
  const result = h("div.pair");
  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(refresh, TYPING_PAUSE);
  };
  const question = h(
    "section.card.question",
    { oninput },
    field("Task", task, "Leave it empty to see the opening brief. Looking here never counts as a use."),
    field("File being changed", file),
    field("Agent", agent),
    field("Budget in tokens", budget),
  );
  const element = h("div.page.stack", question, result);

  const refresh = coalesced(async () => {
    if (!agents) {
      agents = await call("agents");
      agent.append(...select(agents).options);
      agent.value = Object.hasOwn(agents, parameters.get("agent")) ? parameters.get("agent") : "";
    }
    const chosen = { task: task.value, budget: budget.value, file: file.value, agent: agent.value };
    if (element.isConnected) remember("context", chosen);
    const asked = {
      task: task.value.trim() || null,
      paths: file.value.trim() || null,
      agent: agent.value || null,
      budget: budget.value ? Math.round(budget.valueAsNumber) : null,
    };
    try {
      const told = await call("context", { ...asked, explain: true });
      fill(result, block(told, asked), explanation(told.explanation));
    } catch (failure) {
      fill(result, empty("There is no preview", capital(failure.message)));
    }
  });

  const keys = [{ keys: ["i"], does: "Type a task", run: () => task.focus() }];
  return { title: "Context", element, keys, refresh };
}

function block(told, asked) {
  const heading = asked.task || asked.paths ? "What the agent is told" : "The opening brief";
  if (!told.text) {
    const why =
      told.omitted || !told.budget ? "The budget has no room for any memory." : "No memory is relevant enough.";
    return card(heading, empty("Nothing", told.complexity === "trivial" ? "The task is too slight to need any." : why));
  }
  const copy = () => navigator.clipboard.writeText(told.text).then(() => toast("Copied."));
  const size = `${number(told.tokens)} of ${number(told.budget)} tokens · ${memories(told.memories.length)}`;
  const reading =
    asked.task && h("span.badge", { title: "How kb reads the task" }, `${told.complexity}, ${told.intent}`);
  return card(
    heading,
    h(
      "header",
      h("span", size, told.omitted > 0 && ` · ${number(told.omitted)} left out`),
      reading,
      button("Copy", null, copy, "end"),
    ),
    bar(told.tokens / told.budget),
    h("pre.block", told.text),
  );
}

function explanation(rows) {
  const largest = Math.max(0.01, ...rows.flatMap((row) => Object.values(row.parts).map(Math.abs)));
  const group = (included) => rows.filter((row) => row.included === included).map((row) => scored(row, largest));
  const [given, missed] = [group(true), group(false)];
  return h(
    "div.stack",
    given.length > 0 && card("Why these", given),
    card("Near misses", missed.length ? missed : note("No other memory came close.")),
  );
}

function scored(row, largest) {
  const part = ([name, value]) => [
    h("dt", PARTS[name] ?? label(name)),
    h(value < 0 ? "dd.negative" : "dd", bar(Math.abs(value) / largest), h("span", value.toFixed(2))),
  ];
  const parts = Object.entries(row.parts).filter(([, value]) => Math.abs(value) >= 0.005);
  return h(
    "div.scored",
    h(
      "a.line",
      { href: memoryAddress(row) },
      typeBadge(row.type),
      h("span.clip", row.title),
      h("strong", row.score.toFixed(2)),
    ),
    note(capital(row.why)),
    h(
      "dl.parts",
      parts.map((pair) => h("div", part(pair))),
    ),
  );
}
