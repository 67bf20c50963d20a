// TeX as models write it → TeX that shows the same.

const TEXT = String.raw`\\(?:text\w*|mbox|hbox|fbox)\s*\{(?:\\.|[^{}\\]|\{[^{}]*\})*\}`;
// In these, a space parts arguments or a length from its unit, and is not meant to be seen.
const SYNTAX = [
  String.raw`\\begin\s*\{array\}\s*\{[^{}]*\}`,
  String.raw`\\(?:[hv]space\*?|color|textcolor|operatorname|label)\s*\{[^{}]*\}`,
  String.raw`\\\\\[[^\]]*\]`,
  String.raw`\\(?:[dtc]?frac|[dt]?binom)\s*\w\s+(?=\w)`,
].join("|");
const TOKEN = new RegExp(
  `(${TEXT})|${SYNTAX}|${String.raw`\\[A-Za-z]+\s*|\\.`}|([%#$])|((?<=[\\w,.}]) +(?=\\w))`,
  "gs",
);

function inText(text) {
  const dollars = text.replace(/\\./gs, "").match(/\$[\d.]?/g) ?? [];
  const arePrices = dollars.length % 2 === 1 || dollars.every((dollar) => dollar.length > 1);
  const signs = arePrices ? /\\.|[%#&$]/gs : /\\.|[%#&]/gs;
  return text.replace(signs, (sign) => (sign.length > 1 ? sign : `\\${sign}`));
}

/** TeX would join "4 blue boxes" into one word, and "2 3" into one number. */
function isMeantAsSpace(before, after) {
  const lastWord = /(\\?)[A-Za-z]{2,}[,.]?$/.exec(before);
  const partsDigits = /\d$/.test(before) && /^\d/.test(after);
  return partsDigits || (lastWord && !lastWord[1]) || /^[A-Za-z]{2}/.test(after);
}

/** MathJax passes over a line break outside an environment, and so joins the lines. */
function hasBareLineBreak(tex) {
  let depth = 0;
  for (const [token] of tex.matchAll(/\\begin\b|\\end\b|\\newline\b|\\.|[{}]/gs)) {
    if (["{", "\\begin"].includes(token)) depth += 1;
    if (["}", "\\end"].includes(token)) depth -= 1;
    if (["\\\\", "\\newline"].includes(token) && depth === 0) return true;
  }
  return false;
}

const inLines = (tex) =>
  hasBareLineBreak(tex) ? `\\displaylines{${tex.replace(/\\newline\b/g, "\\\\")}}` : tex;

/** What MathJax lacks, or takes only in another form. */
const inKnownCommands = (tex) =>
  tex
    .replace(/\\renewcommand\s*\{\\arraystretch\}\s*\{[\d.]+\}/g, " ")
    .replace(/\\root\s*\{(\w+)\}(?=\s*\{)/g, "\\sqrt[$1]")
    .replace(/\\tag\s*\{([^{}]*)\}/g, "\\qquad\\text{($1)}");

export function faithful(written) {
  const NEAR = 40;
  const source = inKnownCommands(written);
  const tex = source.replace(TOKEN, (token, text, sign, space, at) => {
    if (text) return inText(text);
    if (sign) return `\\${sign}`; // A bare % would hide the rest of the line.
    if (!space) return token;
    const end = at + space.length;
    const before = source.slice(Math.max(at - NEAR, 0), at);
    return isMeantAsSpace(before, source.slice(end, end + 2)) ? "\\ " : space;
  });
  const box = /^\s*\\boxed\s*\{(.*)\}\s*$/s.exec(tex);
  return box && !hasBareLineBreak(tex) ? `\\boxed{${inLines(box[1])}}` : inLines(tex);
}
