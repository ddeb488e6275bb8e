// The state of the whole collection.

import { address } from "../address.js";
import { call, coalesced } from "../api.js";
import { fill, h } from "../dom.js";
import { ago, capital, count, label, number } from "../format.js";
import { bar, button, card, memoryLine, note, typeHue } from "../parts/layout.js";

const MOST_LISTED = 50;
/** Past this many memories, the checks that read every one wait to be asked for. */
const CHECKED_UNASKED = 2000;

export function health() {
  const [tiles, types, indexing, mostUsed, neverUsed] = [h("div.tiles"), h("div"), h("div"), h("div"), h("div")];
  const checks = [
    check("Conflicts and duplicates", "dedup", pairs),
    check("Stale", "stale", stale),
    check("Lint", "lint", lint),
  ];
  const element = h(
    "div.page.stack",
    tiles,
    h(
      "div.pair",
      h(
        "div.stack",
        checks.map(({ element }) => element),
        card("Index", indexing),
      ),
      h("div.stack", card("By type", types), card("Most used", mostUsed), card("Never used", neverUsed)),
    ),
  );
  let model = null;

  const refresh = coalesced(async () => {
    const [counts, usage, pulse] = await Promise.all([call("health"), call("usage"), call("pulse")]);
    model = counts.model;
    fill(
      tiles,
      tile(counts.memories, "Memories", "#/browse"),
      tile(pulse.pending, "Awaiting review", "#/review"),
      tile(usage.counts.never_used, "Never used"),
      tile(usage.counts.faded, "Faded"),
    );
    fill(
      types,
      listed(counts.types, (pair) => typeRow(pair, counts.types[0][1]), "There are no memories yet."),
    );
    fill(
      mostUsed,
      listed(
        usage.most_used,
        (m) => memoryLine(m, count(m.usage_count, "use")),
        "No agent has been given a memory yet.",
      ),
    );
    fill(
      neverUsed,
      listed(usage.never_used, (m) => memoryLine(m, ago(m.created_at)), "No memory is waiting for its first use."),
    );
    onPulse(pulse);
    for (const { run, offer } of checks) await (counts.memories <= CHECKED_UNASKED ? run() : offer());
  });

  function onPulse({ progress: { passages, waiting, fetching } }) {
    const done = `${number(passages - waiting)} of ${count(passages, "passage")} indexed by meaning`;
    const state = fetching ? "Fetching the model…" : waiting ? "Search works meanwhile." : "Up to date.";
    const trouble = model && !fetching && waiting && `Only keywords are matched: ${model}.`;
    fill(indexing, h("p", done), bar(passages ? 1 - waiting / passages : 1), note(trouble || state));
  }

  return { title: "Health", element, keys: [], refresh, onPulse };
}

function check(heading, operation, show) {
  const body = h("div");
  const run = coalesced(async () => {
    if (!body.hasChildNodes()) fill(body, note("Checking…"));
    fill(body, await call(operation).then(show, (failure) => note(capital(failure.message))));
  });
  const start = button("Check now", null, async () => {
    fill(body);
    await run();
    body.append(start);
  });
  const offer = () => body.hasChildNodes() || fill(body, note("With this many memories it takes a while."), start);
  return { element: card(heading, body), run, offer };
}

function listed(items, show, ifNone) {
  const rest = items.length - MOST_LISTED;
  return items.length
    ? [items.slice(0, MOST_LISTED).map(show), rest > 0 && note(`And ${number(rest)} more.`)]
    : note(ifNone);
}

const tile = (value, name, href) =>
  h(href ? "a.card.tile" : "div.card.tile", { href }, h("strong", number(value)), name);

const typeRow = ([type, total], largest) =>
  h(
    "a.counted",
    { href: address("browse", { type }), style: typeHue(type) },
    h("span.clip", label(type)),
    bar(total / largest),
    h("small", number(total)),
  );

function pairs({ conflicts, duplicates }) {
  const pair = ({ relation, reason, older, newer }) =>
    h(
      `div.match.${relation}`,
      h("p", h("strong", capital(relation)), " ", capital(reason)),
      memoryLine(older),
      memoryLine(newer),
    );
  return listed([...conflicts, ...duplicates], pair, "No two memories contradict or repeat each other.");
}

function stale(found) {
  const row = ({ memory, evidence }) =>
    h(
      "div.finding",
      memoryLine(memory),
      evidence.map(({ message }) => note(capital(message))),
    );
  return listed(found, row, "The code has not moved away from any memory.");
}

function lint(problems) {
  const row = ({ path, line, level, message }) => {
    const place = h(
      /\.(md|markdown)$/i.test(path) ? "a.clip" : "span.clip",
      { href: address("memory", { id: path }) },
      `${path}:${line}`,
    );
    return h("div.finding", h("header", h(`span.badge.${level}`, level), place), note(capital(message)));
  };
  const rank = ({ level }) => ["error", "warning", "advice"].indexOf(level);
  return listed(
    problems.toSorted((one, other) => rank(one) - rank(other)),
    row,
    "Every file is in order.",
  );
}
