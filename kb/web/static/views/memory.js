// One memory's page: its text, its past, its links and its ageing.

import { returnTo } from "../address.js";
import { call, coalesced } from "../api.js";
import { fill, h, refill } from "../dom.js";
import { count, day, title } from "../format.js";
import { memoryActions } from "../parts/actions.js";
import { ageingPlot } from "../parts/ageing.js";
import { memoryBody } from "../parts/body.js";
import { ask } from "../parts/dialog.js";
import { badges, button, card, empty, facts, memoryLine, note, placeOf, when } from "../parts/layout.js";
import { timeline } from "../parts/timeline.js";
import { toastWritten } from "../parts/toast.js";

const LINKS = { supersedes: "Supersedes", contradicts: "Contradicts", related: "Links to" };
const BACK_LINKS = { supersedes: "Superseded by", contradicts: "Contradicted by", related: "Linked from" };
const VERSIONS = 30;

export function memory(parameters) {
  let id = parameters.get("id") ?? "";
  let shown = null;
  let limit = VERSIONS;
  const element = h("div.page.memory");
  const actions = memoryActions(
    () => shown,
    () => refresh(),
  );

  const refresh = coalesced(async () => {
    const details = await call("details", { id }).catch((failure) => failure);
    if (details.kind === "Gone") throw details;
    shown = details.memory ?? null;
    id = shown?.ref ?? id;
    const place = shown && placeOf(shown);
    const versions = place ? [] : await call("changes", { id, limit }).catch(() => []);
    const earlier = versions.at(-1)?.number > 1 && button("Earlier versions", null, showEarlier, "more");
    const hasPast = details.kind === "NotFoundError" ? versions[0]?.deleted : versions.length > 0;
    const past = hasPast && card("History", timeline(versions, restore), earlier);
    element.classList.toggle("columns", Boolean(shown));
    if (!shown) return fill(element, missing(details, versions[0]?.deleted), past);
    if (element.isConnected) document.title = `${title(shown)} · kb`;
    const main = h("article.card", h("header", badges(shown)), await memoryBody(shown), actions.buttons(shown));
    const side = place ? [aboutRule(shown, place)] : [about(shown), card("Ageing", ageingPlot(details.ageing)), links(details)];
    refill(element, h("div.stack", main, past), h("div.stack", side));
  });

  function showEarlier() {
    limit += VERSIONS;
    refresh();
  }

  async function restore(number) {
    const explanation = "It becomes the newest version. Every other version stays in the history.";
    if (!(await ask(`Restore version ${number}?`, explanation, "Restore"))) return;
    toastWritten("Restored", await call("restore", { id, number }));
    await refresh();
  }

  const back = { keys: ["Escape"], does: "Back to the list", run: () => returnTo("browse") };
  return { title: "Memory", tab: "browse", element, keys: [...actions.keys, back], refresh };
}

function missing(failure, isForgotten) {
  if (isForgotten) return empty("This memory has been forgotten", "Restore any of its versions to bring it back.");
  const heading = failure.kind === "NotFoundError" ? "There is no such memory" : "This memory cannot be shown";
  return empty(heading, failure.message, h("a.button", { href: "#/browse" }, "Browse the memories"));
}

function about(memory) {
  return card(
    "About",
    facts({
      Id: h("code", memory.id),
      File: memory.path,
      Created: day(memory.created_at),
      Updated: when(memory.updated_at),
      Used: memory.usage_count ? count(memory.usage_count, "time") : "never",
      "Saved by": memory.source_tool,
      Source: memory.source_file,
    }),
  );
}

function aboutRule(rule, place) {
  const said = facts({ Id: h("code", rule.id), File: place });
  return card("About", said, note("This rule is read in place. To change it, edit its file."));
}

function links({ links, back_links }) {
  const line = ({ name, memory }) => (memory ? memoryLine(memory) : note(`${name} (not found)`));
  const groups = (headings, all) =>
    Object.entries(headings).flatMap(([relation, heading]) => {
      const own = all.filter((link) => link.relation === relation);
      return own.length ? [h("h3", heading), own.map(line)] : [];
    });
  const found = [...groups(LINKS, links), ...groups(BACK_LINKS, back_links)];
  return card("Links", found.length ? found : note("None yet. Write ", h("code", "[[id]]"), " in a text to link it."));
}
