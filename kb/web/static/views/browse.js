// Searching and filtering, with the chosen memory beside the list.

import { go, memoryAddress, remember } from "../address.js";
import { call, coalesced } from "../api.js";
import { fill, h, refill } from "../dom.js";
import { memories } from "../format.js";
import { movingKeys } from "../keys.js";
import { memoryActions } from "../parts/actions.js";
import { memoryBody } from "../parts/body.js";
import { facets } from "../parts/facets.js";
import { badges, button, empty, placeOf, when } from "../parts/layout.js";

/** The preview waits this long, so that it never holds up the next keystroke. */
const TYPING_PAUSE = 250;
const PAGE = 20;
const MOST = 1000;
const FACETS = ["type", "status", "scope", "tags"];

export function browse(parameters) {
  const chosen = Object.fromEntries(FACETS.map((facet) => [facet, parameters.getAll(facet)]));
  let rows = [];
  let selected = parameters.get("at");
  let limit = PAGE;
  let total = null;
  let previewTimer = null;
  let previewed = null;

  const box = h("input", {
    type: "search",
    placeholder: "Search by words or by meaning",
    "aria-label": "Search",
    value: parameters.get("q"),
    oninput: restart,
  });
  const tally = h("small.tally", { role: "status" });
  const list = h("div.rows", { "aria-label": "Memories", role: "group" });
  const preview = h("article.preview", { "aria-label": "Preview" });
  const filters = facets(chosen, () => restart().then(loadFacets));
  const filtersButton = button("Filters", null, () => element.classList.toggle("filtering"), "filters");
  const search = h("div.search", box, h("kbd", { "aria-hidden": true }, "/"), filtersButton);
  const element = h("div.browse", filters.element, h("div.results", search, tally, list), preview);

  const query = () => box.value.trimStart();
  const isFiltered = () => FACETS.some((facet) => chosen[facet].length);
  const filter = () => ({ type: chosen.type, tags: chosen.tags, status: chosen.status[0], scope: chosen.scope[0] });
  const current = () => rows.find((row) => row.ref === selected);
  const actions = memoryActions(current, refresh);

  const loadRows = coalesced(async () => {
    const asked = query();
    rows = await call("browse", { query: asked, limit, ...filter() });
    const more = rows.length === limit && limit < MOST && button("Show more", null, showMore, "more");
    refill(list, rows.length ? [rows.map(rowElement), more] : nothing());
    if ((list.dataset.query ?? asked) !== asked) selected = null;
    list.dataset.query = asked;
    element.classList.toggle("bare", !rows.length);
    select(current() ?? rows[0], asked ? TYPING_PAUSE : 0);
    showTally();
  });

  const loadFacets = coalesced(async () => {
    const counts = await call("facets", filter());
    const shown = counts.type.filter(([type]) => !chosen.type.length || chosen.type.includes(type));
    total = shown.reduce((sum, [, number]) => sum + number, 0);
    filters.show(counts);
    showTally();
  });

  const loadPreview = coalesced(async () => {
    const row = current();
    if (!row) return fill(preview);
    const memory = await call("show", { id: row.ref }).catch(() => null); // If it has just gone, the list follows.
    const state = JSON.stringify(memory);
    if (!memory || (state === previewed && preview.hasChildNodes())) return;
    const body = await memoryBody(memory);
    if (row.ref !== selected) return;
    previewed = state;
    const open = h("a.end", { href: memoryAddress(row) }, placeOf(memory) ? "Open →" : "History and links →");
    const path = h("p.path", placeOf(memory) || memory.path, " · updated ", when(memory.updated_at));
    refill(preview, h("header", badges(memory), open), body, path, actions.buttons(memory));
  });

  function restart() {
    [limit, selected] = [PAGE, null];
    list.scrollTo(0, 0);
    return loadRows();
  }

  async function refresh() {
    await loadRows();
    await loadFacets();
  }

  function showMore() {
    limit = Math.min(limit + 2 * PAGE, MOST);
    return loadRows();
  }

  function showTally() {
    if (total === null) return;
    const sources = rows.some(placeOf) ? " and the sources" : "";
    const among = `${memories(total)}${sources}${isFiltered() ? " in these filters" : ""}`;
    fill(tally, rows.length > 0 && (query() ? `Best matches among ${among}` : `${among}, newest first`));
  }

  function select(row, delay = 0) {
    selected = row?.ref;
    rows.forEach((other, place) => (list.children[place].ariaCurrent = other === row ? "true" : null));
    clearTimeout(previewTimer);
    previewTimer = setTimeout(() => {
      if (element.isConnected) remember("browse", { q: query(), ...chosen, at: current() !== rows[0] && selected });
      loadPreview();
    }, delay);
  }

  async function move(step) {
    if (step > 0 && current() === rows.at(-1) && rows.length === limit) await showMore();
    const place = rows.indexOf(current()) + step;
    if (!rows[place]) return;
    select(rows[place]);
    list.children[place].scrollIntoView({ block: "nearest" });
    if (list.contains(document.activeElement)) list.children[place].focus();
    preview.scrollTo(0, 0);
  }

  async function open() {
    if (list.dataset.query !== query()) await loadRows();
    remember("browse", { q: query(), ...chosen, at: selected });
    if (current()) go(memoryAddress(current()));
  }

  function rowElement(row) {
    const marked = (pieces) => pieces.map((text, place) => (place % 2 ? h("mark", text) : text));
    // With a preview at hand, the first click only selects.
    const onclick = (event) => {
      if (!preview.checkVisibility() || row.ref === selected || !event.detail || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      select(row);
    };
    const aside = placeOf(row) || row.tags.map((tag) => `#${tag}`).join(" ");
    return h(
      "a.row",
      { href: memoryAddress(row), onclick, "data-key": row.ref },
      h("span.title", { dir: "auto" }, marked(row.marked_title)),
      row.excerpt.some(Boolean) && h("span.excerpt", { dir: "auto" }, marked(row.excerpt)),
      h("span.meta", badges(row), h("small.clip", aside), when(row.updated_at)),
    );
  }

  function nothing() {
    if (isFiltered() || query()) {
      const clear = h("a.button", { href: "#/browse" }, "Show all memories");
      return empty("Nothing matches", "Try other words, or fewer filters.", clear);
    }
    const advice = [
      "Write the first one here, or bring in your rules and decision records with ",
      h("code", "kb import"),
      ".",
    ];
    return empty("No memories yet", advice, h("a.button.primary", { href: "#/new" }, "Write a memory"));
  }

  const keys = [...movingKeys(move), { keys: ["Enter"], does: "Open", run: open }, ...actions.keys];
  return { title: "Browse", element, keys, refresh };
}
