// One proposal beside the memory that is nearest to it.

import { memoryAddress } from "../address.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { capital } from "../format.js";
import { memoryBody } from "./body.js";
import { wordDiff } from "./diff.js";
import { matchBox } from "./fields.js";
import { badges, card, note, when } from "./layout.js";

export const ACTIONS = { add: "New memory", change: "Change", retire: "Retirement" };
const NEIGHBOURS = { add: "Nearest memory", change: "The memory now", retire: "The memory to retire" };
const OUTCOMES = { duplicate: "Approving merges the two.", conflict: "Approve to keep both, or supersede this one." };

export async function proposalCards(proposal) {
  const { action, nearest, quotation, reason, target_content: old, content } = proposal;
  const isReworded = action === "change" && old !== content;
  const [body, pieces, nearestBody] = await Promise.all([
    action !== "retire" && memoryBody(proposal, { exact: true }),
    isReworded && call("compare_words", { old, new: content }),
    nearest && memoryBody(nearest),
  ]);
  const proposed = card(
    `Proposed: ${ACTIONS[action].toLowerCase()}`,
    h("header", badges(proposal)),
    body || h("p", "Mark the memory as resolved, so that it is no longer recalled."),
    pieces && [h("h3", "What changes"), wordDiff(pieces)],
    reason && [h("h3", "Reason"), h("p", reason)],
    h("h3", "Source"),
    h("p.source", proposal.source, h("small", " · ", when(proposal.created_at))),
    quotation && h("blockquote.quotation", { dir: "auto" }, quotation),
  );
  const verdict = proposal.matches.find((match) => match.memory.id === nearest?.id);
  const neighbour = card(
    NEIGHBOURS[action],
    nearest
      ? [h("header", badges(nearest), h("a.end", { href: memoryAddress(nearest) }, "Open →")), nearestBody]
      : note(action === "add" ? "Nothing like this is stored yet." : "It is not on this branch."),
    verdict && verdictBox(verdict, action),
    proposal.matches.filter((match) => match !== verdict).map((match) => matchBox(match)),
  );
  return h("div.pair", proposed, neighbour);
}

function verdictBox({ relation, reason }, action) {
  return h(
    `div.match.${relation}`,
    h("p", h("strong", capital(relation)), ` ${capital(reason)}. `, action === "add" && OUTCOMES[relation]),
  );
}
