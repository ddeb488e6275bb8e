// The plot of a memory's weight against its age.

import { h, svg } from "../dom.js";
import { count, percent } from "../format.js";
import { note } from "./layout.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [300, 150, 36, 292, 22, 128];

export function ageingPlot({ curve, age, recency }) {
  const [span, floor] = curve.at(-1);
  const x = (days) => LEFT + (days / span) * (RIGHT - LEFT);
  const y = (weight) => BOTTOM - weight * (BOTTOM - TOP);
  const line = curve.map(([days, weight]) => `${x(days)},${y(weight)}`).join(" ");
  const text = (kind, x, y, anchor, words) => svg(`text.${kind}`, { x, y, "text-anchor": anchor }, words);
  const anchor = age < span * 0.15 ? "start" : age > span * 0.85 ? "end" : "middle";
  const summary = `${count(Math.floor(age), "day")} after its last update, it weighs ${percent(recency)} of a new one.`;
  const plot = svg(
    "svg.plot",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": summary },
    [0, 0.5, 1].map((weight) => [
      svg("line.grid", { x1: LEFT, x2: RIGHT, y1: y(weight), y2: y(weight) }),
      text("tick", LEFT - 6, y(weight) + 3, "end", percent(weight)),
    ]),
    svg("polygon.area", { points: `${LEFT},${BOTTOM} ${line} ${RIGHT},${BOTTOM}` }),
    svg("polyline.curve", { points: line }),
    svg("line.today", { x1: x(age), x2: x(age), y1: TOP - 6, y2: BOTTOM }),
    svg("circle", { cx: x(age), cy: y(recency), r: 4 }),
    text("mark", x(age), TOP - 10, anchor, "Today"),
    text("tick", LEFT, HEIGHT - 6, "start", "Updated"),
    text("tick", RIGHT, HEIGHT - 6, "end", count(Math.round(span), "day")),
  );
  return h("figure", plot, note(floor === 1 ? "This type of memory never fades." : summary));
}
