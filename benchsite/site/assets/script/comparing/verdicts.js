// Makes a diff's tests: of each comparison, of its slices, and of the change over all of them.

/**
 * The verdicts, with those that most need attention first.
 *
 * @type {Verdict[]}
 */
const VERDICTS = [
  "regressed",
  "incomplete",
  "not_comparable",
  "improved",
  "no_clear_change",
  "new",
  "unchanged",
];
const SLICES_SHARE = 0.2;
const OVERALL_SHARE = 0.2;

/**
 * @typedef {object} Overall
 * @property {number} delta
 * @property {[number, number]} interval
 * @property {number} p
 * @property {number} level The p-value that it takes to be significant.
 * @property {Verdict} verdict
 * @property {number} count How many comparisons it covers.
 */
/** @typedef {{comparisons: Comparison[], overall: Overall | null, verdict: Verdict}} Diff */

/**
 * Load the runs of some matches, and return their diff.
 *
 * @param {Match[]} matches
 * @param {Catalog} catalog
 * @returns {Promise<Diff>}
 */
async function diffOfMatches(matches, catalog) {
  const all = await Promise.all(matches.map((match) => measureMatch(match, catalog)));
  // External models are tested apart, so that they have no effect on the others' verdicts.
  const own = all.filter((comparison) => !comparison.isExternal);
  const external = all.filter((comparison) => comparison.isExternal);
  for (const family of [own, external]) {
    judgeComparisons(family);
    judgeSlices(family);
  }

  const overall = overallChange(own);
  const verdicts = all.map(summaryVerdict);
  if (overall?.verdict === "regressed") verdicts.push("regressed");
  const verdict = VERDICTS.find((candidate) => verdicts.includes(candidate)) ?? "unchanged";
  return { comparisons: [...own, ...external], overall, verdict };
}

/** @param {Comparison[]} comparisons Their p-values are corrected together. */
function judgeComparisons(comparisons) {
  const withPairs = comparisons.filter(({ paired }) => paired.pairs > 0);
  for (const [index, p] of holm(withPairs.map(({ paired }) => paired.p)).entries()) {
    withPairs[index].adjustedP = p;
  }
  for (const comparison of comparisons) {
    const others = withPairs.filter((other) => other !== comparison);
    const [verdict, reason] = judgeComparison(comparison, others.map(({ paired }) => paired.p));
    comparison.verdict = verdict;
    comparison.reason = reason ?? "";
  }
}

/**
 * Return a comparison's verdict and, if it cannot be judged, the reason.
 *
 * @param {Comparison} comparison
 * @param {number[]} otherPValues
 * @returns {[Verdict, string?]}
 */
function judgeComparison(comparison, otherPValues) {
  const { base, head, gates, paired, unpaired } = comparison;
  if (base && head.isProbe) return judgeShifts(comparison.shifts);
  if (head.isPartial) return ["incomplete", "the run asked only some of the suite's items"];
  if (!head.isComplete || head.coverage < gates.minCoverage) {
    return ["incomplete", `only ${formatPercent(head.coverage)} of its attempts were scored`];
  }
  if (!base) return ["new"];
  if (comparison.conflict) return ["not_comparable", comparison.conflict];
  const retained = retainedShare(base, unpaired);
  if (retained < gates.minCoverage - FLOAT_TOLERANCE && paired.pairs > 0) {
    const share = `only ${formatPercent(retained)} of the base's scored items remain unedited`;
    const counts = `${unpaired.edited.length} edited, ${unpaired.removed.length} removed`;
    return ["not_comparable", `${share} (${counts})`];
  }
  if (paired.pairs === 0) {
    return ["not_comparable", "no item is the same, and scored, on both sides"];
  }
  if (hasRealChange(comparison) && paired.delta < 0) return ["regressed"];

  // Errors do not strike at random. The items that hit them may be those that got worse.
  const falls = new Map();
  for (const id of unpaired.unmeasured) {
    const scores = base.items.get(id)?.result.scores ?? [];
    if (scores.length > 0) falls.set(id, -meanOfFirst(scores, scores.length));
  }
  if (wouldRegressWith(falls, comparison, otherPValues)) {
    return ["incomplete", "it would have regressed with its newly unscored items counted as 0"];
  }
  for (const [id, change] of comparison.doubtfulChanges) {
    falls.set(id, Math.min(change, 0));
  }
  if (wouldRegressWith(falls, comparison, otherPValues)) {
    return ["not_comparable", "a revised check judged one side, which could hide a regression"];
  }
  if (hasRealChange(comparison)) return ["improved"];
  if (paired.changes.size > 0 || comparison.doubtfulChanges.size > 0) return ["no_clear_change"];
  return ["unchanged"];
}

/**
 * Return the share of the base's scored items that were neither removed nor edited.
 *
 * @param {Run} base
 * @param {Unpaired} unpaired
 */
function retainedShare(base, unpaired) {
  const changedIds = new Set([...unpaired.removed, ...unpaired.edited]);
  const scored = [...base.items.values()].filter(isScored);
  if (scored.length === 0) return 0;
  return 1 - scored.filter(({ id }) => changedIds.has(id)).length / scored.length;
}

/** @param {Comparison} comparison */
function isTested({ paired, conflict }) {
  return paired.pairs > 0 && !conflict;
}

/**
 * Return whether the paired items changed significantly, and by at least `min_drop`.
 *
 * @param {Comparison} comparison
 */
function hasRealChange(comparison) {
  const { adjustedP, gates, paired } = comparison;
  if (!isTested(comparison) || adjustedP === null || adjustedP >= gates.alpha) return false;
  return Math.abs(paired.delta) >= gates.minDrop - FLOAT_TOLERANCE;
}

/**
 * Return whether the head would have regressed if some unpaired items had changed like this.
 *
 * @param {Map<string, number>} furtherChanges
 * @param {Comparison} comparison
 * @param {number[]} otherPValues
 */
function wouldRegressWith(furtherChanges, { paired, gates }, otherPValues) {
  if (furtherChanges.size === 0) return false;
  const worstCase = new Paired();
  worstCase.pairs = paired.pairs + furtherChanges.size;
  worstCase.changes = new Map([...paired.changes, ...furtherChanges].filter(([, size]) => size));
  const drop = -worstCase.delta;
  if (drop <= 0 || drop < gates.minDrop - FLOAT_TOLERANCE) return false;
  return holm([worstCase.p, ...otherPValues])[0] < gates.alpha;
}

/**
 * Return the verdict that the worst change in any of a probe's capabilities calls for.
 *
 * @param {Shift[]} shifts
 * @returns {[Verdict, string?]}
 */
function judgeShifts(shifts) {
  const onceSupported = shifts.filter(({ base }) => base === "supported");
  if (onceSupported.some(({ head }) => head !== "unknown")) return ["regressed"];
  if (onceSupported.length > 0) return ["incomplete", "a capability could not be probed this time"];
  if (shifts.some(({ base, head }) => head === "supported" && base !== null)) return ["improved"];
  return ["unchanged"];
}

/**
 * Give the slices their verdicts, corrected over all of them by Tarone's rule.
 *
 * @param {Comparison[]} comparisons
 */
function judgeSlices(comparisons) {
  const tests = comparisons
    .filter((comparison) => isTested(comparison) && comparison.gates.testsSlices)
    .flatMap(({ slices, gates }) => slices.map((slice) => ({ slice, gates })));
  const largestDivisors = tests.map(({ slice, gates }) => {
    const smallestP = 0.5 ** slice.paired.changes.size;
    return Math.min(tests.length, Math.floor((gates.alpha * SLICES_SHARE) / smallestP));
  });
  let divisor = 1;
  while (largestDivisors.filter((largest) => largest >= divisor).length > divisor) {
    divisor += 1;
  }
  for (const { slice, gates } of tests) {
    const level = (gates.alpha * SLICES_SHARE) / divisor;
    slice.verdict = oneSidedVerdict(slice.paired, level, gates.minDrop);
  }
}

/**
 * @param {Paired} paired
 * @param {number} level
 * @param {number} minDrop
 * @returns {Verdict}
 */
function oneSidedVerdict(paired, level, minDrop) {
  if (paired.changes.size === 0) return "unchanged";
  const isLargeEnough = Math.abs(paired.delta) >= minDrop - FLOAT_TOLERANCE;
  if (paired.oneSidedP > level || !isLargeEnough) return "no_clear_change";
  return paired.delta < 0 ? "regressed" : "improved";
}

/**
 * Return the change over a diff's comparisons, or null if fewer than two can take part.
 *
 * @param {Comparison[]} comparisons
 * @returns {Overall | null}
 */
function overallChange(comparisons) {
  const tested = comparisons.filter((each) => isTested(each) && each.gates.testsOverall);
  if (tested.length < 2) return null;
  const suiteNames = [...new Set(tested.map(({ head }) => head.suite))];
  const bySuite = suiteNames.map((name) => tested.filter(({ head }) => head.suite === name));
  const suites = bySuite.map(sumChangesOverModels);

  // Each suite is scaled to the smallest one.
  const smallestSize = Math.min(...suites.map(({ pairs }) => pairs));
  const pooled = new Paired();
  pooled.pairs = smallestSize * suites.length;
  for (const { sums, pairs } of suites) {
    for (const sum of sums) {
      pooled.changes.set(String(pooled.changes.size), sum * (smallestSize / pairs));
    }
  }
  const interval = differenceInterval(
    suites.map(({ sums, pairs, items }) => {
      return { pairs: items, differences: sums.map((sum) => sum / (pairs / items)) };
    }),
  );
  const alpha = Math.min(...tested.map(({ gates }) => gates.alpha));
  const minDrop = meanOf(bySuite.map(([first]) => first.gates.minDrop));
  const level = alpha * OVERALL_SHARE;
  const verdict = oneSidedVerdict(pooled, level, minDrop);
  const { delta, oneSidedP } = pooled;
  return { delta, interval, p: oneSidedP, level, verdict, count: tested.length };
}

/**
 * Return each item's change, summed over the models of one suite, with the suite's size.
 *
 * @param {Comparison[]} comparisons
 */
function sumChangesOverModels(comparisons) {
  /** @type {Map<string, number[]>} */
  const changesByItem = new Map();
  for (const { paired } of comparisons) {
    for (const [id, change] of paired.changes) {
      changesByItem.set(id, [...(changesByItem.get(id) ?? []), change]);
    }
  }
  const allSums = [...changesByItem.values()].map(sumOf);
  const sums = allSums.filter((sum) => Math.abs(sum) > FLOAT_TOLERANCE);
  const pairCounts = comparisons.map(({ paired }) => paired.pairs);
  return { sums, pairs: sumOf(pairCounts), items: Math.max(...pairCounts, changesByItem.size) };
}

/**
 * Return the ids of the items whose trials have this result.
 *
 * @param {Comparison} comparison
 * @param {Trial["result"]} result
 */
function itemsFound({ trials }, result) {
  return [...trials.keys()].filter((id) => trials.get(id) === result);
}

/**
 * Return words for each regression that a comparison's own verdict does not show.
 *
 * @param {Comparison} comparison
 */
function furtherRegressions(comparison) {
  const { verdict, paired, slices, gates } = comparison;
  const findings = [];
  if (verdict !== "regressed" && hasRealChange(comparison) && paired.delta < 0) {
    findings.push("the rest regressed");
  }
  const brokenCount = itemsFound(comparison, "confirmed").length;
  if (brokenCount > gates.maxBroken && verdict !== "improved") {
    findings.push(`${formatCount(brokenCount, "item")} broke`);
  }
  const sliceCount = slices.filter((slice) => slice.verdict === "regressed").length;
  if (sliceCount > 0) findings.push(`${formatCount(sliceCount, "slice")} regressed`);
  return findings;
}

/**
 * Return the verdict that a summary shows, which is "regressed" if any test found a regression.
 *
 * @param {Comparison} comparison
 * @returns {Verdict}
 */
function summaryVerdict(comparison) {
  return furtherRegressions(comparison).length > 0 ? "regressed" : comparison.verdict;
}
