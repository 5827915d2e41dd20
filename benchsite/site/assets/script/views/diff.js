// Draws a diff: its verdict, the overall change, what changed in the settings, and each comparison.

/** @type {Partial<Record<Verdict, Tone>>} */
const VERDICT_TONES = {
  regressed: "bad",
  incomplete: "warn",
  not_comparable: "warn",
  improved: "good",
};
/** @type {Record<SliceKind, string>} */
const SLICE_CAPTIONS = { group: "Groups", class: "Recall of classes", score: "Named scores" };
const MAX_UNFOLDED_COMPARISONS = 4;
const MAX_INLINE_SETTING_CHARACTERS = 100;

/**
 * @param {Verdict} verdict
 * @param {{isOpening?: boolean}} [options] A badge that opens a sentence has a capital.
 */
function drawVerdict(verdict, { isOpening = false } = {}) {
  const words = verdict.replaceAll("_", " ");
  const label = isOpening ? words[0].toUpperCase() + words.slice(1) : words;
  return drawBadge({ label, tone: VERDICT_TONES[verdict] ?? "plain" });
}

/** @param {CatalogRun} run */
function drawRunLink(run) {
  const name = drawMuted(" ", drawName(run.suite), " on ", drawName(run.model));
  return joined(drawLink(`runs/${run.id}.html`, drawCode(run.id)), name);
}

/**
 * @param {Choice} choice
 * @param {Diff} diff
 * @param {string | null} chosenItem
 */
function drawDiff(choice, diff, chosenItem) {
  const content = joined(createElement("h2", {}, choice.title), drawFacts(choice.facts));
  if (diff.comparisons.length === 0) {
    const badge = drawBadge({ label: "Nothing to compare", tone: "plain" });
    content.append(drawCallout("plain", badge, `: ${choice.whyEmpty}`));
    return content;
  }
  /** @param {Comparison} comparison */
  const urgency = (comparison) => VERDICTS.indexOf(summaryVerdict(comparison));
  const comparisons = diff.comparisons.toSorted((one, other) => urgency(one) - urgency(other));

  content.append(drawHeadline(diff));
  if (diff.overall) content.append(drawOverall(diff.overall));
  if (comparisons.length > 1) content.append(drawOverviewTable(comparisons));
  for (const warning of choice.warnings) {
    content.append(drawCallout("warn", warning));
  }
  if (choice.command) {
    const words = "The same figures, with the result of the gate, come from ";
    content.append(drawParagraph(drawMuted(words, drawCode(choice.command), ".")));
  }
  content.append(drawSettingChanges(comparisons));
  for (const [index, comparison] of comparisons.entries()) {
    const hasChosenItem = chosenItem !== null && isInBothRuns(chosenItem, comparison);
    const draw = () => drawComparison(comparison, chosenItem, comparisons.length > 1);
    const heading = createElement("h3", { id: `comparison-${index + 1}` }, titleOf(comparison));
    const isUnfolded = index < MAX_UNFOLDED_COMPARISONS || hasChosenItem;
    const summary = drawAllVerdicts(comparison);
    content.append(heading, isUnfolded ? draw() : drawFold(summary, draw));
  }
  return content;
}

/** @param {Comparison} comparison */
function titleOf({ base, head }) {
  const title = `${head.suite} on ${head.model}`;
  if (!base || keyOfRun(base) === keyOfRun(head)) return title;
  const baseName = base.suite === head.suite ? base.model : `${base.suite} on ${base.model}`;
  return `${title}, against ${baseName}`;
}

/** @param {Diff} diff */
function drawHeadline({ comparisons, verdict }) {
  const badge = drawVerdict(verdict, { isOpening: true });
  const tone = VERDICT_TONES[verdict] ?? "plain";
  if (comparisons.length === 1) {
    return drawCallout(tone, badge, `: ${describeComparison(comparisons[0])}`);
  }
  const counts = [];
  for (const candidate of VERDICTS) {
    const count = comparisons.filter((each) => each.verdict === candidate).length;
    if (count > 0) counts.push(`${count} ${candidate.replaceAll("_", " ")}`);
  }
  let sentences = `: of ${comparisons.length} comparisons, ${counts.join(", ")}.`;
  const [withFinding] = comparisons.filter((each) => summaryVerdict(each) !== each.verdict);
  if (withFinding) {
    sentences += ` In ${titleOf(withFinding)}, ${furtherRegressions(withFinding).join(", and ")}.`;
  }
  return drawCallout(tone, badge, sentences);
}

/** @param {Overall} overall */
function drawOverall({ verdict, count, delta, interval, p, level }) {
  const change = `the score changed by ${formatPoints(delta)} points`;
  const evidence = `95% CI ${formatInterval(interval)}, ${formatPStatement(p)}`;
  let sentence = `: over all ${count} comparisons, ${change} (${evidence}).`;
  if (verdict === "no_clear_change" && p > level) {
    sentence += ` This test is one-sided, and needs a p-value of ${formatP(level)} or less.`;
  }
  const badge = drawVerdict(verdict, { isOpening: true });
  return createElement("p", { className: "overall" }, badge, sentence);
}

/**
 * Return sentences that say what happened between two runs, to follow a verdict's badge.
 *
 * @param {Comparison} comparison
 */
function describeComparison(comparison) {
  const findings = comparison.verdict === "regressed" ? [] : furtherRegressions(comparison);
  const whole = describeWholeScore(comparison);
  return findings.length > 0 ? `${findings.join(", and ")}. As a whole, ${whole}` : whole;
}

/** @param {Comparison} comparison */
function describeWholeScore({ base, head, verdict, reason, paired, adjustedP, gates, shifts }) {
  if (reason) return `it cannot be judged, because ${reason}.`;
  if (head.isProbe) {
    return base ? `${formatCount(shifts.length, "finding")} changed.` : "this is a first probe.";
  }
  if (!base || adjustedP === null) return `it scores ${head.score}, with no earlier run.`;
  const items = formatCount(paired.pairs, "item");
  const after = formatPercent(paired.headScore);
  if (verdict === "unchanged") return `the score stays at ${after}, with no change in ${items}.`;

  const change = `the score went from ${formatPercent(paired.baseScore)} to ${after} on ${items}.`;
  const p = (adjustedP === paired.p ? "" : "adjusted ") + formatPStatement(adjustedP);
  if (verdict !== "no_clear_change") return `${change} That is more than chance (${p}).`;
  if (adjustedP < gates.alpha) return `${change} That is real (${p}), but less than min_drop.`;
  return `${change} Chance could explain that (${p}).`;
}

/** @param {Comparison[]} comparisons */
function drawOverviewTable(comparisons) {
  const columns = [{ title: "Comparison" }, { title: "Verdict" }];
  const figureColumns = numberColumns("Base", "Head", "Change", "Adj. p", "Broken", "Fixed");
  const rows = comparisons.map((comparison, index) => {
    const { paired, adjustedP } = comparison;
    const link = drawLink(`#comparison-${index + 1}`, drawName(titleOf(comparison)));
    const cells = [link, drawAllVerdicts(comparison)];
    if (adjustedP === null) {
      return [...cells, UNKNOWN_FIGURE, comparison.head.score, ...Array(4).fill(UNKNOWN_FIGURE)];
    }
    const counts = [unclearedItems(comparison).length, paired.fixed.length].map(formatNumber);
    return [...cells, ...scoreCells(paired), formatP(adjustedP), ...counts];
  });
  return drawTable("", [...columns, ...figureColumns], rows);
}

/**
 * Return a comparison's verdict, after a badge for each regression that the verdict does not show.
 *
 * @param {Comparison} comparison
 */
function drawAllVerdicts(comparison) {
  if (summaryVerdict(comparison) === comparison.verdict) return drawVerdict(comparison.verdict);
  const badges = furtherRegressions(comparison).map((label) => drawBadge({ label, tone: "bad" }));
  const ownVerdict = `score: ${comparison.verdict.replaceAll("_", " ")}`;
  return joined(...badges, createElement("span", { className: "subline" }, ownVerdict));
}

/** @param {Paired} paired */
function scoreCells({ baseScore, headScore, delta }) {
  return [formatPercent(baseScore), formatPercent(headScore), formatPoints(delta)];
}

/**
 * Return a section that lists each changed setting once, with the comparisons that it affects.
 *
 * @param {Comparison[]} comparisons
 */
function drawSettingChanges(comparisons) {
  /** @type {Map<string, {change: SettingChange, titles: string[]}>} */
  const distinct = new Map();
  for (const comparison of comparisons) {
    for (const change of comparison.changes) {
      const entry = distinct.get(JSON.stringify(change)) ?? { change, titles: [] };
      entry.titles.push(titleOf(comparison));
      distinct.set(JSON.stringify(change), entry);
    }
  }
  const content = joined();
  if (distinct.size > 0) content.append(createElement("h3", {}, "What differs in the settings"));
  const comparedCount = comparisons.filter(({ base }) => base).length;
  for (const { change, titles } of distinct.values()) {
    const remarks = /^(gates|must_pass)\./.test(change.name) ? ["gate loosened"] : [];
    if (titles.length < comparedCount) remarks.push(...titles);
    const remark = remarks.length > 0 ? drawMuted(` (${remarks.join("; ")})`) : "";
    content.append(drawSettingChange(change, remark));
  }
  return content;
}

/**
 * Return a change in one line or, if a value is long, as two texts with their differences marked.
 *
 * @param {SettingChange} change
 * @param {Content} remark
 */
function drawSettingChange({ name, base, head }, remark) {
  const label = createElement("strong", {}, drawName(name));
  const isLong = [base, head].some((value) => {
    return value !== null && (value.length > MAX_INLINE_SETTING_CHARACTERS || value.includes("\n"));
  });
  if (!isLong) {
    const [before, after] = [base, head].map((value) => {
      return value === null ? drawMuted("not set") : drawCode(value);
    });
    return createElement("p", { className: "setting" }, label, ": ", before, " → ", after, remark);
  }
  const quotes = [base, head].map((value, side) => {
    const title = createElement("p", { className: "label" }, side === 0 ? "Base" : "Head");
    const text = createElement("pre", { dir: "auto", tabIndex: 0 }, value ?? "");
    return createElement("div", { className: "quote" }, title, text);
  });
  const pair = drawMarkedPair(quotes[0], quotes[1]);
  return createElement("div", { className: "setting" }, drawParagraph(label, remark), pair);
}

/**
 * @param {Comparison} comparison
 * @param {string | null} chosenItem
 * @param {boolean} needsVerdict This is false if the headline has given it already.
 */
function drawComparison(comparison, chosenItem, needsVerdict) {
  const { base, head, paired, shifts } = comparison;
  const content = joined();
  if (needsVerdict) {
    const badge = drawVerdict(summaryVerdict(comparison), { isOpening: true });
    content.append(drawParagraph(badge, `: ${describeComparison(comparison)}`));
  }
  /** @type {[string, Content][]} */
  const facts = [];
  if (paired.pairs > 0) {
    const change = createElement("strong", {}, `${formatPoints(paired.delta)} points`);
    facts.push(["Change", joined(change, ` (95% CI ${formatInterval(paired.interval)})`)]);
  }
  if (base) facts.push(["Base run", drawRunLink(base)]);
  facts.push(["Head run", drawRunLink(head)]);
  content.append(drawFacts(facts));
  if (!base) return content;

  if (base.isPrivate !== head.isPrivate) {
    content.append(drawParagraph(drawMuted("One run is private, so settings are not compared.")));
  }
  if (shifts.length > 0) {
    const rows = shifts.map((shift) => [shift.capability, shift.base ?? "unknown", shift.head]);
    const columns = ["Capability", "Base", "Head"].map((title) => ({ title }));
    content.append(drawTable("", columns, rows));
  }
  content.append(...drawSliceTables(comparison), drawFlips(comparison, base, chosenItem));
  return content;
}

/**
 * Return a table for each kind of slice in which any item's score changed.
 *
 * @param {Comparison} comparison
 */
function drawSliceTables(comparison) {
  const tables = [];
  for (const [kind, caption] of Object.entries(SLICE_CAPTIONS)) {
    const slices = comparison.slices.filter((slice) => slice.kind === kind);
    const isOnlyGroup = kind === "group" && slices.length === 1 && !hasMoved(slices[0]);
    if (isOnlyGroup || !slices.some(({ paired }) => paired.changes.size > 0)) continue;
    const rows = slices.map((slice) => {
      const { name, paired, verdict } = slice;
      const label = joined(drawName(name));
      if (verdict && hasMoved(slice)) label.append(" ", drawVerdict(verdict));
      const figures = [...scoreCells(paired), formatInterval(paired.interval)];
      return [label, formatNumber(paired.pairs), ...figures];
    });
    const figureColumns = numberColumns("Items", "Base", "Head", "Change", "95% CI");
    tables.push(drawTable(caption, [{ title: "Slice" }, ...figureColumns], rows));
  }
  return tables;
}

/** @param {Slice} slice */
function hasMoved({ verdict }) {
  return verdict === "regressed" || verdict === "improved";
}
