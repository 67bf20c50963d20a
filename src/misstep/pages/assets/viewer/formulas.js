// Typesetting with MathJax, as SVG, which needs no fonts.
import { byId, element } from "viewer/dom.js";
import { faithful } from "viewer/tex.js";

// None of these can link, style the page, load anything or define a command...
const PACKAGES = `base ams amscd boldsymbol braket cancel cases centernot color configmacros
  enclose gensymb textcomp textmacros upgreek`.split(/\s+/);
// ...except through these.
const REFUSED = /\\(?:mmlToken|DeclareMathOperator|definecolor)/;
const MACROS = {
  bm: "\\boldsymbol",
  bold: "\\mathbf",
  cline: ["\\hline", 1],
  coloneqq: "\\mathrel{:=}",
  equal: "=",
  euro: "\\text{€}",
  minus: "-",
  overarc: "\\overparen",
  plus: "+",
  pounds: "\\text{£}",
  vspace: ["", 1],
};
const AT_ONCE = 150;
const MOST_KEPT = 5000;
const kept = new Map();

export async function loadTypesetter() {
  window.MathJax = {
    startup: { typeset: false },
    options: { enableMenu: false },
    svg: { fontCache: "none" },
    tex: {
      packages: PACKAGES,
      macros: MACROS,
      maxBuffer: 50_000,
      formatError(_, error) {
        throw error;
      },
    },
  };
  document.head.append(element("script", "", byId("mathjax").textContent));
  await MathJax.startup.promise;
  MathJax.startup.document.updateDocument(); // Adds its styles.
}

/** It shows its source until `typesetWithin` comes to it. */
export function formula(source, isDisplay) {
  const node = element("span", `formula waiting ${isDisplay ? "display" : ""}`, source);
  node.dataset.source = source;
  return node;
}

const keyOf = (node) => `${node.matches(".display")} ${node.textContent}`;

function drawn(source, display) {
  try {
    const tex = faithful(source);
    if (REFUSED.test(tex)) throw new Error("It could change other formulas, or the page");
    MathJax.texReset();
    return MathJax.tex2svg(tex, { display });
  } catch (error) {
    const node = element("code", "untypeset", source);
    node.title = `Shown as it was typed: ${error.message}`;
    return node;
  }
}

// Many browsers hide scroll bars, and a formula that is cut off must not look complete.
const fitting = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    const isCut = target.firstChild.getBoundingClientRect().width > contentRect.width + 2;
    requestAnimationFrame(() => target.classList.toggle("cut", isCut));
  }
});

function typeset(node) {
  const key = keyOf(node);
  if (kept.size > MOST_KEPT) kept.clear();
  if (!kept.has(key)) kept.set(key, drawn(node.textContent, node.matches(".display")));
  node.replaceChildren(kept.get(key).cloneNode(true));
  node.classList.remove("waiting");
  fitting.observe(node);
}

let nearby;

/** The formulas of a long trace are set as they come near the window. */
export function typesetWithin(scroller) {
  fitting.disconnect();
  nearby?.disconnect();
  nearby = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        if (isIntersecting && target.matches(".waiting")) typeset(target);
      }
    },
    { root: scroller, rootMargin: "1500px" },
  );
  scroller.querySelectorAll(".formula.waiting").forEach((node, number) => {
    if (number < AT_ONCE || kept.has(keyOf(node))) typeset(node);
    else nearby.observe(node);
  });
}
