// Calling the daemon's operations.

import { toast } from "./parts/toast.js";

export class Failure extends Error {
  /** `kind` is the class of kb's error, or "Gone" or "Locked" when the daemon cannot be asked. */
  constructor(message, kind) {
    super(message);
    this.kind = kind;
  }
}

let token = null;
let gone = false;
let keys = null;
const told = new Set();

/** Move the token out of the address. Unlike a cookie, local storage is not shared with other ports. */
export function takeToken() {
  const given = location.hash.match(/^#token=([\w-]+)/)?.[1];
  if (given) history.replaceState(null, "", "#/browse");
  try {
    if (given) localStorage.setItem("token", given);
    token = localStorage.getItem("token");
  } catch {
    token = given ?? token; // Storage is turned off, so the token lasts until a reload.
  }
  return Boolean(given);
}

/** Send nothing more: the port is free now, and anyone could take it. */
export function hangUp() {
  gone = true;
}

export async function call(operation, parameters = {}) {
  const request = {
    method: "POST",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify(parameters),
  };
  const response = gone ? null : await fetch(`/api/${operation}`, request).catch(() => null);
  if (!response) throw new Failure("The daemon does not answer.", "Gone");
  const body = await response.json();
  for (const notice of JSON.parse(response.headers.get("KB-Notices") ?? "[]")) {
    if (!told.has(notice)) toast(notice);
    told.add(notice);
  }
  if (!response.ok) throw new Failure(body.error, response.status === 401 ? "Locked" : body.kind);
  return body;
}

export const headerKeys = async () => (keys ??= await call("header_keys"));

/** A function that runs `task`, never twice at once; calls made meanwhile become one more run. */
export function coalesced(task) {
  let running = null;
  let again = false;
  async function run() {
    do {
      again = false;
      await task().catch(report);
    } while (again);
    running = null;
  }
  return () => {
    again = true;
    return (running ??= run());
  };
}

export function report(error) {
  if (!(error instanceof Failure)) console.error(error);
  if (error.kind !== "Locked") toast(error.message, { tone: "bad" });
}
