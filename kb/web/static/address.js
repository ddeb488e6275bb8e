// The page's own addresses: `#/view?name=value`.

const remembered = {};

export function address(view, parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value].flat().map((item) => [name, item]));
  const query = new URLSearchParams(pairs.filter(([, value]) => value)).toString();
  return `#/${view}${query && `?${query}`}`;
}

export function present() {
  const [view, ...query] = location.hash.slice(2).split("?");
  return { view, parameters: new URLSearchParams(query.join("?")) };
}

export const memoryAddress = (memory) => address("memory", { id: memory.ref ?? memory.id });

export function go(hash) {
  location.hash = hash;
}

/** Keep a view's state in the address, for Back and for a reload, unless the user has moved on. */
export function remember(view, parameters) {
  if (present().view !== view) return;
  remembered[view] = address(view, parameters);
  history.replaceState(null, "", remembered[view]);
}

export function returnTo(view) {
  go(remembered[view] ?? address(view));
}
