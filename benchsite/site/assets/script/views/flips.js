// Draws the items whose score differs between two runs. Each one's answers are loaded on demand.

const FLIPS_OPEN_AT_FIRST = 3;
const ENTRIES_PER_BATCH = 100;
/** @type {[UnpairedReason, string][]} */
const UNPAIRED_TITLES = [
  ["added", "Added"],
  ["removed", "Removed"],
  ["edited", "Edited"],
  ["unmeasured", "Unmeasured"],
  ["rejudged", "Judged by another revision of a check"],
];

/**
 * Return the ids of the items that fell and were not cleared as noise, confirmed ones first.
 *
 * @param {Comparison} comparison
 */
function unclearedItems({ paired, trials }) {
  const confirmed = paired.broken.filter((id) => trials.get(id) === "confirmed");
  const unsettled = paired.broken.filter((id) => {
    return !trials.has(id) || trials.get(id) === "unconfirmed";
  });
  return [...confirmed, ...unsettled];
}

/**
 * @param {string} id
 * @param {Comparison} comparison
 */
function isInBothRuns(id, { base, head }) {
  return base !== null && base.items.has(id) && head.items.has(id);
}

/**
 * Return the lists of the items that flipped, and of those that could not be paired.
 *
 * @param {Comparison} comparison
 * @param {Run} base
 * @param {string | null} chosenItem
 */
function drawFlips(comparison, base, chosenItem) {
  const { head, paired, unpaired } = comparison;
  const isOneModel = base.model === head.model;
  /** @type {[string, string[]][]} */
  const lists = [
    [isOneModel ? "Broken" : `Better with ${base.model}`, unclearedItems(comparison)],
    [isOneModel ? "Fixed" : `Better with ${head.model}`, paired.fixed],
    ["Cleared as noise", itemsFound(comparison, "cleared")],
  ];
  const content = joined();
  // An item that was edited has not flipped, but a link can still ask for its two answers.
  const hasChosenItem = chosenItem !== null && isInBothRuns(chosenItem, comparison);
  if (hasChosenItem && !paired.changes.has(chosenItem)) {
    const flip = drawFlip(comparison, base, chosenItem, true);
    flip.classList.add("chosen");
    content.append(createElement("h4", {}, "The chosen item"), flip);
  }
  for (const [title, ids] of lists.filter(([, listed]) => listed.length > 0)) {
    content.append(createElement("h4", {}, `${title} (${formatNumber(ids.length)})`));
    // The item that the address names comes first, so that it is drawn however long the list is.
    const chosenFirst = ids.toSorted((one, other) => {
      return Number(other === chosenItem) - Number(one === chosenItem);
    });
    const openCount = chosenItem === null && head.hasAnswers ? FLIPS_OPEN_AT_FIRST : 0;
    const flips = drawInBatches(chosenFirst, (id, index) => {
      const flip = drawFlip(comparison, base, id, index < openCount || id === chosenItem);
      flip.classList.toggle("chosen", id === chosenItem);
      return flip;
    });
    content.append(flips);
  }

  for (const [reason, title] of UNPAIRED_TITLES.filter(([name]) => unpaired[name].length > 0)) {
    let summary = `Not paired. ${title}: ${formatCount(unpaired[reason].length, "item")}`;
    if (reason === "added") {
      const failing = unpaired.added.filter((id) => head.items.get(id)?.result.hasFailure);
      summary += `, ${formatNumber(failing.length)} failing`;
    }
    const suite = reason === "removed" ? base.suite : head.suite;
    const hasTwoAnswers = reason === "edited" || reason === "rejudged";
    const drawList = () => {
      if (!hasTwoAnswers) return drawItemLinks(suite, unpaired[reason]);
      return drawInBatches(unpaired[reason], (id) => drawFlip(comparison, base, id, false));
    };
    content.append(drawFold(summary, drawList));
  }
  return content;
}

/**
 * Return the first entries of a list, with a button that draws some more each time it is pressed.
 *
 * @template Entry
 * @param {Entry[]} entries
 * @param {(entry: Entry, index: number) => HTMLElement} drawEntry
 */
function drawInBatches(entries, drawEntry) {
  const list = createElement("div", {});
  const button = createElement("button", { type: "button", className: "more" });

  function drawBatch() {
    const start = list.childElementCount;
    const batch = entries.slice(start, start + ENTRIES_PER_BATCH);
    const elements = batch.map((entry, index) => drawEntry(entry, start + index));
    list.append(...elements);
    const left = entries.length - list.childElementCount;
    button.textContent = `Show more (${formatNumber(left)} left)`;
    button.hidden = left === 0;
    return elements;
  }

  drawBatch();
  button.addEventListener("click", () => focusOn(drawBatch()[0]));
  return joined(list, button);
}

/**
 * @param {string} suite
 * @param {string[]} ids
 */
function drawItemLinks(suite, ids) {
  const links = drawInBatches(ids, (id) => {
    return drawLink(viewAddress("item", { suite, id }), drawCode(id));
  });
  return createElement("div", { className: "item-links" }, links);
}

/**
 * Return a paragraph on why the site lacks an item's answers, and on how to see them.
 *
 * @param {Run} base
 * @param {Run} head
 */
function explainMissingAnswers(base, head) {
  const whyHidden = head.whyHidden ?? base.whyHidden;
  if (whyHidden) return drawParagraph(drawMuted(whyHidden));
  const command = drawCode(`benchsite diff ${base.id} ${head.id} --full`);
  const opening = "The site has the answers of recent runs only. For both answers, run ";
  return drawParagraph(drawMuted(opening, command, ". That works unless they have been pruned."));
}

/**
 * @param {Comparison} comparison
 * @param {Run} base
 * @param {string} id
 * @param {boolean} isOpen
 */
function drawFlip({ head, paired, trials }, base, id, isOpen) {
  const baseItem = required(base.items.get(id));
  const headItem = required(head.items.get(id));
  const title = joined(createElement("strong", {}, drawName(id)));
  if (headItem.group !== null) title.append(" ", drawMuted(drawName(headItem.group)));
  title.append(" ", drawBadge(baseItem.result), " → ", drawBadge(headItem.result));
  const wasEdited = !isSameItem(baseItem, headItem);
  if (wasEdited) title.append(" ", drawBadge({ label: "edited", tone: "plain" }));
  if (trials.get(id) === "confirmed") {
    title.append(" ", drawBadge({ label: "confirmed", tone: "bad" }));
  }

  async function drawAnswers() {
    const headFile = answerFileOf(head, headItem);
    let baseFile = answerFileOf(base, baseItem);
    if (!baseFile && headFile && head.diffBase === base.id && paired.changes.has(id)) {
      baseFile = `${headFile}-${base.id}`;
    }
    const requests = [loadAnswers(baseFile, id), loadAnswers(headFile, id)];
    const [before, after] = await Promise.all(requests);
    // With repeats, the best attempt of the side that did better faces the other side's worst.
    const headDidBetter = (paired.changes.get(id) ?? 0) > 0;
    const labels = base.model === head.model ? ["Base", "Head"] : [base.model, head.model];
    const baseAnswer = drawAnswer(labels[0], baseItem, before, headDidBetter ? "worst" : "best");
    const headAnswer = drawAnswer(labels[1], headItem, after, headDidBetter ? "best" : "worst");
    const address = viewAddress("item", { suite: head.suite, id });
    const history = drawParagraph(drawLink(address, "This item on every model and commit"));
    const prompt = drawPrompt(before, after, wasEdited);
    const note = before && after ? "" : explainMissingAnswers(base, head);
    return joined(prompt, drawMarkedPair(baseAnswer, headAnswer), note, history);
  }

  const flip = drawFold(title, drawAnswers, { isOpen, className: "card flip" });
  // With the item in the address, a reload, "Back" and a pasted link all come back to it.
  flip.firstElementChild?.addEventListener("click", () => {
    if (!flip.open) noteInAddress("item", id);
  });
  return flip;
}

/**
 * Return an item's prompt or, if it was edited, both of its versions with their checks.
 *
 * @param {AnswersOfItem | undefined} before
 * @param {AnswersOfItem | undefined} after
 * @param {boolean} wasEdited
 */
function drawPrompt(before, after, wasEdited) {
  if (!before || !after || !wasEdited) return renderedHtml((after ?? before)?.promptHtml ?? "");
  const [baseVersion, headVersion] = [before, after].map(({ promptHtml, checksHtml }) => {
    return createElement("div", {}, renderedHtml(promptHtml + checksHtml));
  });
  return drawMarkedPair(baseVersion, headVersion);
}

/**
 * Return the name of the file with a run's answers to an item, or null if it shows none.
 *
 * @param {Run} run
 * @param {RunItem} item
 */
function answerFileOf(run, item) {
  if (!run.hasAnswers) return null;
  return `answers/${run.id}/${Math.floor(item.position / run.itemsPerAnswerFile)}`;
}

/**
 * @param {string} label
 * @param {RunItem} item
 * @param {AnswersOfItem | undefined} answers
 * @param {"best" | "worst"} attempt
 */
function drawAnswer(label, item, answers, attempt) {
  const html = answers?.answersHtml[answers[attempt]];
  const title = createElement("p", { className: "side" }, drawName(label));
  if (html) return createElement("div", {}, title, renderedHtml(html));
  const reason = item.result.reason ? ` ${item.result.reason}.` : "";
  const note = drawMuted(`${reason} The answer is not on this site.`);
  return createElement("div", {}, title, drawParagraph(drawBadge(item.result), note));
}

/**
 * Return two elements side by side, with the words marked in which their quoted texts differ.
 *
 * @param {HTMLElement} base
 * @param {HTMLElement} head
 */
function drawMarkedPair(base, head) {
  const headTexts = head.querySelectorAll("pre");
  for (const [index, baseText] of base.querySelectorAll("pre").entries()) {
    if (headTexts[index]) markDifferingWords(baseText, headTexts[index]);
  }
  const pair = createElement("div", { className: "pair" }, base, head);
  requestAnimationFrame(() => scrollToFirstMarks(pair));
  return pair;
}
