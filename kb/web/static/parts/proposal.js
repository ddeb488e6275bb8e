// One proposal beside the memory that is nearest to it.

import { memoryAddress } from "../address.js";
import { call, headerKeys } from "../api.js";
import { h } from "../dom.js";
import { capital, label } from "../format.js";
import { memoryBody } from "./body.js";
import { wordDiff } from "./diff.js";
import { matchBox } from "./fields.js";
import { badges, card, note, revealed, when } from "./layout.js";

export const ACTIONS = { add: "New memory", change: "Change", retire: "Retirement" };
const NEIGHBOURS = { add: "Nearest memory", change: "The memory now", retire: "The memory to retire" };
const OUTCOMES = { duplicate: "Approving merges the two.", conflict: "Approve to keep both, or supersede this one." };

/** The ids of the memories that it contradicts and could supersede, which one of another scope cannot. */
export const rivals = ({ action, matches, namespace_id: scope }) =>
  matches
    .filter(({ relation, memory }) => action === "add" && relation === "conflict" && memory.namespace_id === scope)
    .map(({ memory }) => memory.id);

/** The memory as approving would leave it, and the values that would go. What a change leaves unsaid stays. */
function outcome(proposal, keys) {
  const { nearest: old, target } = proposal;
  if (!target || old?.id !== target) return [proposal, []];
  const text = (value) => (typeof value === "object" && !Array.isArray(value) ? JSON.stringify(value) : `${value}`);
  const replaced = keys.filter((name) => old[name] && proposal[name] && text(old[name]) !== text(proposal[name]));
  return [
    { ...old, ...proposal, tags: [...new Set([...old.tags, ...proposal.tags])] },
    replaced.map((name) =>
      h("p.diff", `${label(name)}: `, h("del", text(old[name])), " ", h("ins", revealed(text(proposal[name])))),
    ),
  ];
}

export async function proposalCards(proposal) {
  const [result, replaced] = outcome(proposal, (await headerKeys()).replaced);
  const { action, nearest, quotation, reason, target_content: old, content } = proposal;
  const isReworded = action === "change" && old !== content;
  const [body, pieces, nearestBody] = await Promise.all([
    action !== "retire" && memoryBody(result, { exact: true }),
    isReworded && call("compare_words", { old, new: content }),
    nearest && memoryBody(nearest),
  ]);
  const proposed = card(
    `Proposed: ${ACTIONS[action].toLowerCase()}`,
    h("header", badges(result)),
    body || h("p", "Mark the memory as resolved, so that it is no longer recalled."),
    (pieces || replaced.length > 0) && [h("h3", "What changes"), pieces && wordDiff(pieces), replaced],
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
    verdict && verdictBox(verdict, proposal),
    proposal.matches.filter((match) => match !== verdict).map((match) => matchBox(match)),
  );
  return h("div.pair", proposed, neighbour);
}

function verdictBox({ relation, reason, memory }, { action, namespace_id: scope }) {
  const advice = action === "add" && memory.namespace_id === scope && OUTCOMES[relation];
  return h(`div.match.${relation}`, h("p", h("strong", capital(relation)), ` ${capital(reason)}. `, advice));
}
