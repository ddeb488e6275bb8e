// The one place where HTML enters the page. The server has rendered and sanitised it.

import { call } from "../api.js";
import { h } from "../dom.js";

const policy = globalThis.trustedTypes?.createPolicy("markdown", { createHTML: (html) => html });

export async function markdown(text, path) {
  const { html } = await call("render", { text, path });
  const element = h("div.markdown", { dir: "auto" });
  element.innerHTML = policy?.createHTML(html) ?? html;
  return element;
}
