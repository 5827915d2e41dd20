// Marks the words in which two texts differ, as benchsite/render/words.py does for prebuilt pages.

const WORD_TOKEN = /[\p{L}\p{N}_]+|\s+|./gsu;
const SENTENCE_TOKEN = /.+?(?:\n|[.!?] |。|$)/gs;
// Aligning two lists takes quadratic time, so longer ones than this are not aligned.
const MAX_TOKENS_TO_ALIGN = 4000;

/** @typedef {{differs: boolean, texts: [base: string, head: string]}} TextStretch */

/**
 * Mark, in two elements that hold only text, the words that the other one lacks.
 *
 * @param {Element} base
 * @param {Element} head
 */
function markDifferingWords(base, head) {
  const stretches = alignTexts(base.textContent ?? "", head.textContent ?? "");
  for (const [side, element] of [base, head].entries()) {
    element.replaceChildren();
    for (const { differs, texts } of stretches.filter((stretch) => stretch.texts[side])) {
      const text = texts[side];
      const last = element.lastChild;
      // A shared space does not end a mark, so that a changed phrase shows as one piece.
      if (last instanceof HTMLElement && (differs || text.trim() === "")) {
        last.append(text);
      } else {
        element.append(differs ? createElement("mark", {}, text) : text);
      }
    }
  }
}

/**
 * Return the stretches of two texts. Long ones are aligned by their sentences first.
 *
 * @param {string} base
 * @param {string} head
 * @returns {TextStretch[]}
 */
function alignTexts(base, head) {
  /** @type {(texts: string[], token: RegExp) => TextStretch[]} */
  const alignBy = ([first, second], token) => {
    return alignTokens(first.match(token) ?? [], second.match(token) ?? []);
  };
  const tokenCounts = [base, head].map((text) => text.match(WORD_TOKEN)?.length ?? 0);
  if (Math.max(...tokenCounts) <= MAX_TOKENS_TO_ALIGN) return alignBy([base, head], WORD_TOKEN);
  return alignBy([base, head], SENTENCE_TOKEN).flatMap((stretch) => {
    return stretch.differs ? alignBy(stretch.texts, WORD_TOKEN) : [stretch];
  });
}

/**
 * Return the stretches of two lists of tokens. A middle that is too long to align differs.
 *
 * @param {string[]} base
 * @param {string[]} head
 * @returns {TextStretch[]}
 */
function alignTokens(base, head) {
  const shortest = Math.min(base.length, head.length);
  let start = 0;
  while (start < shortest && base[start] === head[start]) start += 1;
  let end = 0;
  while (start + end < shortest && base.at(-1 - end) === head.at(-1 - end)) end += 1;

  const prefix = base.slice(0, start).join("");
  const suffix = base.slice(base.length - end).join("");
  const baseMiddle = base.slice(start, base.length - end);
  const headMiddle = head.slice(start, head.length - end);
  /** @type {TextStretch[]} */
  const middle =
    Math.max(baseMiddle.length, headMiddle.length) > MAX_TOKENS_TO_ALIGN
      ? [{ differs: true, texts: [baseMiddle.join(""), headMiddle.join("")] }]
      : alignByCommonTokens(baseMiddle, headMiddle);
  return [
    { differs: false, texts: [prefix, prefix] },
    ...middle,
    { differs: false, texts: [suffix, suffix] },
  ];
}

/**
 * Return the stretches of two lists, around the longest sequence of tokens that both have.
 *
 * @param {string[]} base
 * @param {string[]} head
 * @returns {TextStretch[]}
 */
function alignByCommonTokens(base, head) {
  // `lengths[row][column]` is how much the lists have in common from those two tokens on. A word
  // counts for more than a space, or else lining up the spaces would pull equal words apart.
  const lengths = Array.from({ length: base.length + 1 }, () => new Uint16Array(head.length + 1));
  for (let row = base.length - 1; row >= 0; row -= 1) {
    const weight = base[row].trim() === "" ? 1 : 8;
    for (let column = head.length - 1; column >= 0; column -= 1) {
      lengths[row][column] =
        base[row] === head[column]
          ? lengths[row + 1][column + 1] + weight
          : Math.max(lengths[row + 1][column], lengths[row][column + 1]);
    }
  }

  /** @type {TextStretch[]} */
  const stretches = [];
  let row = 0;
  let column = 0;
  while (row < base.length || column < head.length) {
    const differs = base[row] !== head[column];
    const skipsBase = row < base.length && lengths[row][column] === lengths[row + 1][column];
    if (stretches.at(-1)?.differs !== differs) stretches.push({ differs, texts: ["", ""] });
    const { texts } = required(stretches.at(-1));
    if (!differs || skipsBase) {
      texts[0] += base[row];
      row += 1;
    }
    if (!differs || !skipsBase) {
      texts[1] += head[column];
      column += 1;
    }
  }
  return stretches;
}
