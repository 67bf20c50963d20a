// TeX as models write it → TeX that shows the same.

const TEXT = String.raw`\\(?:text\w*|mbox|hbox|fbox)\s*\{(?:\\.|[^{}\\]|\{[^{}]*\})*\}`;
// In these, a space parts arguments or a length from its unit, and is not meant to be seen.
const SYNTAX = [
  String.raw`\\begin\s*\{array\}\s*\{[^{}]*\}`,
  String.raw`\\(?:[hv]space\*?|color|textcolor|operatorname|label)\s*\{[^{}]*\}`,
  String.raw`\\\\\[[^\]]*\]`,
  String.raw`\\(?:[dtc]?frac|[dt]?binom)\s*\w\s+(?=\w)`,
].join("|");
// In TeX, a bare % hides the rest of the line.
const SIGN = "[%#$]";
// TeX takes one character as an argument, so 2^13 is 2¹3, which a model does not mean.
const DOUBTFUL = [
  String.raw`(?:[\^_]|\\(?:sqrt(?:\[\w+\])?|overline|bar|underline|boxed|cancel))(?=\s*(?:\d\.?\d|-\w|\())`,
  String.raw`\\(?:[dtc]?frac|[dt]?binom)(?=\s*(?:\d\d\s*[\d{]|(?:\w\s|\{[^{}]*\})\s*\d\d))`,
].join("|");
// But 3^35^7 and \log_264 make sense only as TeX reads them.
const AFTER_A_TERM = String.raw`\s*(?:$|[-+=<>,;/)}&^]|\.(?!\d)|\\(?:\\|cdot|times|log|right|[lgn]eq?\b|approx))`;
const CERTAIN = String.raw`\^\d[1-9]\d*(?=\^)|\\log_[2-9][1-9]\d*(?=${AFTER_A_TERM})`;
// In a product of such powers, the last one is meant in the same way.
const POWERS = String.raw`(?:${CERTAIN})+(?:\^\d[1-9]\d*)?`;
const TOKEN = new RegExp(
  String.raw`(${TEXT})|${POWERS}|(${DOUBTFUL})|${SYNTAX}|(${SIGN})|\\[A-Za-z]+\s*|\\.|((?<=[\w,.}]) +(?=\w))`,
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

const OPENER = [
  String.raw`\\begin\s*\{[^{}]*\}`,
  String.raw`\\left(?![A-Za-z])\s*(?:\\[A-Za-z]+|\\?.)`,
  String.raw`(?:\\[A-Za-z]+\s*)?\{`,
].join("|");
const PIECE = new RegExp(String.raw`(${OPENER})|(\}|\\end\b|\\right\b)|\\[A-Za-z]+|\\?.`, "gs");
const HAS_LINES = /^\\(?:begin|substack|displaylines|p?matrix|cases|eqalign|text)/;

/** MathJax passes over a line break outside a table, and so would join the lines. */
function inLines(tex) {
  const open = [{ opener: "", inside: "" }];
  const closed = ({ opener, inside, isBroken }) =>
    opener + (isBroken && !HAS_LINES.test(opener) ? `\\displaylines{${inside}}` : inside);
  for (const [piece, opener, closer] of tex.replace(/\\newline\b/g, "\\\\").matchAll(PIECE)) {
    const finished = closer && open.length > 1 ? closed(open.pop()) : "";
    if (opener) open.push({ opener, inside: "" });
    else open.at(-1).inside += finished + piece;
    if (piece === "\\\\") open.at(-1).isBroken = true;
  }
  return open.map(closed).join("");
}

/** What MathJax lacks, or would read otherwise than it is meant. */
const inKnownCommands = (tex) =>
  tex
    .replace(/\\renewcommand\s*\{\\arraystretch\}\s*\{[\d.]+\}/g, " ")
    .replace(/\\begin\s*\{(?:aligned|gathered)\}(?=\s*\[(?![tbc]\]))/g, "$&{}")
    .replace(/\\(?:begin|end)\s*\{equation\*?\}/g, " ")
    .replace(/\\pmod\s*(\d+)/g, "\\pmod{$1}")
    .replace(/\\root\s*\{(\w+)\}(?=\s*\{)/g, "\\sqrt[$1]")
    .replace(/\\tag\s*\{([^{}]*)\}/g, "\\qquad\\text{($1)}");

/** Throws where the formula is doubtful. */
export function faithful(written) {
  const NEAR = 40;
  const source = inKnownCommands(written);
  const tex = source.replace(TOKEN, (token, text, doubtful, sign, space, at) => {
    if (doubtful) throw new Error("it can be read in two ways");
    if (text) return inText(text);
    if (sign) return `\\${sign}`;
    if (!space) return token;
    const end = at + space.length;
    const before = source.slice(Math.max(at - NEAR, 0), at);
    return isMeantAsSpace(before, source.slice(end, end + 2)) ? "\\ " : space;
  });
  return inLines(tex);
}
