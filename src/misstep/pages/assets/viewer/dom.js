// Making elements. Users' text enters a page only as text nodes.

export const byId = (id) => document.getElementById(id);

/** Children that are false, null or empty are left out. */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

export const badge = (text, tone = "") => element("span", `badge ${tone}`, text);

export function button(text, onclick, className = "") {
  return Object.assign(element("button", className, text), { type: "button", onclick });
}

export function link(href, ...children) {
  return Object.assign(element("a", "", ...children), { href });
}

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
