// The list of solutions and the reader. Users' text enters the page only as text nodes.
"use strict";

const page = JSON.parse(document.getElementById("index").textContent);
const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

const chunks = [...document.querySelectorAll(".chunk")].map((node) => ({ node }));

function detailOf(position) {
  const chunk = chunks[Math.floor(position / page.chunk)];
  chunk.details ??= JSON.parse(chunk.node.textContent);
  return chunk.details[position % page.chunk];
}

function formula(source, display) {
  const node = element("span", display ? "display" : "");
  try {
    katex.render(source, node, { displayMode: display, output: "mathml", strict: false, maxSize: 10 });
  } catch {
    node.replaceChildren(element("code", "", source));
  }
  return node;
}

function typeset(pieces) {
  const isDisplay = (piece) => Array.isArray(piece) && piece[0].includes("d");
  const nodes = pieces.map((piece, n) => {
    if (!Array.isArray(piece)) {
      const text = isDisplay(pieces[n - 1]) ? piece.trimStart() : piece;
      return isDisplay(pieces[n + 1]) ? text.trimEnd() : text;
    }
    const [kind, content] = piece;
    const node = kind === "!" ? content : formula(content, isDisplay(piece));
    return kind.includes("!") ? element("mark", isDisplay(piece) ? "display" : "", node) : node;
  });
  return element("div", "text", ...nodes);
}

// `view` gives badges(position), heading(position), beside(position, step, node) and filters.
function startViewer(view) {
  const SHOWN = 200;
  const searchable = [];
  const firstWithId = new Map();
  page.rows.forEach((row, position) => firstWithId.has(row.id) || firstWithId.set(row.id, position));
  let matching = [];
  let current = -1;

  // An id may occur twice, and then the position tells which is meant.
  function linkTo(position) {
    const { id } = page.rows[position];
    const query = new URLSearchParams({ item: id });
    if (firstWithId.get(id) !== position) query.set("at", position);
    return `#${query}`;
  }

  function textOf(position) {
    const { problem, steps } = detailOf(position);
    const parts = [problem, ...steps].flat().map((piece) => (Array.isArray(piece) ? piece[1] : piece));
    return (searchable[position] = `${page.rows[position].id} ${parts.join("")}`.toLowerCase());
  }

  const selects = view.filters.map(({ id, label, options }) => {
    const select = element("select", "", new Option(label, ""), ...options.map((o) => new Option(o)));
    Object.assign(select, { id, ariaLabel: label, hidden: options.length < 2, onchange: filter });
    return select;
  });
  byId("filters").append(...selects);

  function filter() {
    const words = byId("search").value.toLowerCase();
    const chosen = view.filters.map((each, n) => [each, selects[n].value]).filter(([, value]) => value);
    matching = [...page.rows.keys()].filter(
      (position) =>
        chosen.every(([each, value]) => each.accepts(position, value)) &&
        (!words || (searchable[position] ?? textOf(position)).includes(words)),
    );
    show(matching.includes(current) ? current : (matching[0] ?? -1));
  }

  // Only a page of rows is in the document at a time, however many solutions there are.
  function drawList(start) {
    const rows = matching.slice(start, start + SHOWN).map((position) => {
      const link = element("a", "", element("span", "", page.rows[position].id), ...view.badges(position));
      link.href = linkTo(position);
      if (position === current) link.ariaCurrent = "true";
      return element("li", "", link);
    });
    const turn = (label, to) =>
      element("li", "", Object.assign(element("button", "", label), { onclick: () => drawList(to) }));
    if (start > 0) rows.unshift(turn("Earlier", start - SHOWN));
    if (start + SHOWN < matching.length) rows.push(turn("Later", start + SHOWN));
    byId("list").replaceChildren(...rows);
    const selected = byId("list").querySelector("[aria-current]");
    (selected ?? rows[0])?.scrollIntoView({ block: "nearest" });
  }

  function show(position) {
    const moved = position !== current;
    current = position;
    const total = page.rows.length.toLocaleString("en");
    byId("count").textContent = `${matching.length.toLocaleString("en")} of ${total} solutions`;
    drawList(Math.floor(Math.max(matching.indexOf(position), 0) / SHOWN) * SHOWN);
    const reader = byId("reader");
    if (position < 0) return reader.replaceChildren(element("h2", "", "No solution matches."));
    const { problem, answer, steps } = detailOf(position);
    const reference = answer && element("p", "note", "Reference answer: ", formula(answer, false));
    reader.replaceChildren(
      element("h2", "", page.rows[position].id),
      ...view.heading(position),
      element("div", "problem", typeset(problem), reference),
      ...steps.map((pieces, step) => {
        const node = element("div", "step", element("span", "", step + 1), typeset(pieces));
        node.append(element("div", "beside", ...view.beside(position, step, node)));
        return node;
      }),
    );
    if (moved) reader.scrollTop = 0;
    if (!byId("solutions-view").hidden) history.replaceState(null, "", linkTo(position));
  }

  function move(by) {
    const next = matching[matching.indexOf(current) + by];
    show(next ?? current);
  }

  function followLink() {
    const query = new URLSearchParams(location.hash.slice(1));
    const position = query.has("at") ? Number(query.get("at")) : firstWithId.get(query.get("item"));
    show(page.rows[position] ? position : current);
  }

  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("input");
    if (typing && ["Escape", "Enter"].includes(event.key)) return event.target.blur();
    if (typing || event.ctrlKey || event.metaKey || event.altKey || byId("solutions-view").hidden) return;
    const actions = {
      j: () => move(1),
      ArrowRight: () => move(1),
      k: () => move(-1),
      ArrowLeft: () => move(-1),
      "/": () => byId("search").focus(),
    };
    const action = actions[event.key] ?? (current >= 0 && view.key?.(current, event.key));
    if (action) {
      event.preventDefault();
      action();
    }
  });
  byId("search").oninput = filter;
  addEventListener("hashchange", followLink);
  matching = [...page.rows.keys()];
  current = matching[0] ?? -1;
  followLink();
  return { move, redraw: () => show(current) };
}
