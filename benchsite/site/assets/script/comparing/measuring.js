// Measures what differs between two runs: their items' scores, their settings, or their findings.

/**
 * @typedef {"regressed" | "incomplete" | "not_comparable" | "improved" | "no_clear_change" | "new"
 *   | "unchanged"} Verdict
 */
/** @typedef {"group" | "class" | "score"} SliceKind */
/** @typedef {{kind: SliceKind, name: string, paired: Paired, verdict: Verdict | null}} Slice */
/** @typedef {{capability: string, base: string | null, head: string}} Shift */

/**
 * @typedef {object} Comparison
 * @property {Run | null} base
 * @property {Run} head
 * @property {Gates} gates
 * @property {boolean} isExternal
 * @property {Verdict} verdict
 * @property {string} reason Why it cannot be judged, if it cannot.
 * @property {Paired} paired
 * @property {Unpaired} unpaired
 * @property {number | null} adjustedP
 * @property {Map<string, number>} doubtfulChanges Those of rejudged items with other answers.
 * @property {string} conflict Why the runs' settings rule out a fair test, if they do.
 * @property {SettingChange[]} changes
 * @property {Shift[]} shifts The capabilities that changed, if the runs are probes.
 * @property {Slice[]} slices One that was not tested has no verdict.
 * @property {Map<string, Trial["result"]>} trials By item.
 */

/**
 * Return a comparison that has no verdict yet.
 *
 * @param {Match} match
 * @param {Catalog} catalog
 * @returns {Promise<Comparison>}
 */
async function measureMatch(match, catalog) {
  const { base, head, recordedBase } = await loadBestCopies(match, catalog);
  /** @type {Comparison} */
  const comparison = {
    base,
    head,
    gates: catalog.gates[match.gates],
    isExternal: match.isExternal,
    verdict: "new",
    reason: "",
    paired: new Paired(),
    unpaired: noUnpairedItems(),
    adjustedP: null,
    doubtfulChanges: new Map(),
    conflict: "",
    changes: [],
    shifts: [],
    slices: [],
    trials: new Map(),
  };
  if (!base || !recordedBase || base.hasOnlyTotals || head.hasOnlyTotals) return comparison;
  comparison.changes = changedSettings(base, head);
  if (head.isProbe) {
    comparison.shifts = capabilityShifts(base, head);
    return comparison;
  }

  measureItems(comparison, base);
  comparison.conflict = heldSettingsConflict(base, head);
  comparison.changes.push(...comparison.gates.loosenedFrom[match.baseGates]);
  for (const { id, mustPass } of recordedBase.items.values()) {
    if (mustPass && head.items.get(id)?.mustPass === false) {
      comparison.changes.push({ name: `must_pass.${id}`, base: "true", head: "false" });
    }
  }
  if (match.usesTrials) addTrials(comparison, base, catalog);
  return comparison;
}

/**
 * Load a match's runs. Rescored copies take their place if they were judged alike on more items.
 *
 * @param {Match} match
 * @param {Catalog} catalog
 */
async function loadBestCopies(match, catalog) {
  if (!match.base) return { base: null, head: await loadRun(match.head), recordedBase: null };
  /** @type {(run: CatalogRun, standIns?: number[]) => Promise<Run[]>} */
  const loadCopies = (run, standIns = []) => {
    return Promise.all([run, ...standIns.map((position) => catalog.runs[position])].map(loadRun));
  };
  const [bases, heads] = await Promise.all([
    loadCopies(match.base, match.base.baseStandIns),
    loadCopies(match.head, match.head.headStandIns),
  ]);

  let best = { base: bases[0], head: heads[0], recordedBase: bases[0] };
  if (bases.length === 1 && heads.length === 1) return best;
  let mostAlike = -1;
  for (const head of heads) {
    for (const base of bases) {
      const alikeCount = pairScores(lineUpItems(base, head).shared.filter(wasJudgedAlike)).pairs;
      if (alikeCount > mostAlike) best = { ...best, base, head };
      mostAlike = Math.max(mostAlike, alikeCount);
    }
  }
  return best;
}

/**
 * Pair the runs' items, leaving out each whose score may have changed only because a check has.
 *
 * @param {Comparison} comparison
 * @param {Run} base
 */
function measureItems(comparison, base) {
  const { shared, unpaired } = lineUpItems(base, comparison.head);
  const rejudged = pairScores(shared.filter((pair) => !wasJudgedAlike(pair))).changes;
  const counted = [];
  for (const pair of shared) {
    const change = rejudged.get(pair.head.id);
    if (change === undefined) {
      counted.push(pair);
    } else if (payersOf(pair.base, base) !== payersOf(pair.head, comparison.head)) {
      comparison.doubtfulChanges.set(pair.head.id, change);
    }
  }
  comparison.unpaired = { ...unpaired, rejudged: [...rejudged.keys()] };
  comparison.paired = pairScores(counted);

  const slices = pairSlices(base, counted);
  // Groups are in the order of the suite's items, and the other slices in that of their names.
  const groups = [...comparison.head.items.values()].map(({ group }) => group ?? "");
  /** @type {[SliceKind, Iterable<string>][]} */
  const namesByKind = [
    ["group", new Set(groups)],
    ["class", [...slices.class.keys()].sort()],
    ["score", [...slices.score.keys()].sort()],
  ];
  for (const [kind, names] of namesByKind) {
    for (const name of names) {
      const paired = slices[kind].get(name);
      if (paired) comparison.slices.push({ kind, name, paired, verdict: null });
    }
  }
}

/**
 * Return a text that is equal for two runs if they hold the very same answers to an item.
 *
 * @param {RunItem} item
 * @param {Run} run
 */
function payersOf({ result }, run) {
  return (result.payers ?? Array(result.attempts).fill(run.id)).join();
}

/**
 * @param {Run} base
 * @param {Run} head
 * @returns {SettingChange[]}
 */
function changedSettings(base, head) {
  // A private run has placeholders for its settings, which cannot be compared with real ones.
  if (base.isPrivate !== head.isPrivate) return [];
  const baseByName = new Map(base.settings.map((setting) => [setting.name, setting]));
  const headByName = new Map(head.settings.map((setting) => [setting.name, setting]));
  /** @type {SettingChange[]} */
  const changes = [];
  for (const name of new Set([...baseByName.keys(), ...headByName.keys()])) {
    const before = baseByName.get(name);
    const after = headByName.get(name);
    // What a server reported for only one of the runs is not known to have changed.
    if (before?.isReported && !after) continue;
    if (after?.isReported && !before) continue;
    if (before?.hash !== after?.hash) {
      changes.push({ name, base: before?.text ?? null, head: after?.text ?? null });
    }
  }
  // A model's `params` feed into the run's `params`. One change should not be listed twice.
  const repeatedNames = changes
    .filter(({ name }) => name.startsWith("params."))
    .map(({ name }) => `model.${name}`);
  return changes.filter(({ name }) => !repeatedNames.includes(name));
}

/**
 * Return which of two arms' held settings are missing or differ, or "" if they can be compared.
 *
 * @param {Run} base
 * @param {Run} head
 */
function heldSettingsConflict(base, head) {
  if (base.model === head.model || !(base.isArm || head.isArm)) return "";
  const baseHeld = new Map(base.held);
  const headHeld = new Map(head.held);
  const names = [...new Set([...baseHeld.keys(), ...headHeld.keys()])];
  const conflicting = names.filter((name) => {
    return typeof baseHeld.get(name) !== "string" || baseHeld.get(name) !== headHeld.get(name);
  });
  if (conflicting.length === 0) return "";
  return `these held settings differ, or are not stated: ${conflicting.join(", ")}`;
}

/**
 * Return the capabilities whose status differs between two probes.
 *
 * @param {Run} base
 * @param {Run} head
 * @returns {Shift[]}
 */
function capabilityShifts(base, head) {
  const shifts = [];
  for (const { capability, status } of head.findings ?? []) {
    const before = base.findings?.find((finding) => finding.capability === capability);
    const known = before?.known ?? null;
    if (status === known) continue;
    // One that the head could not test counts only if the base saw it work.
    const workedInBase = before?.status === "supported";
    if (status !== "unknown" || workedInBase) {
      shifts.push({ capability, base: known, head: status });
    }
  }
  return shifts;
}

/**
 * Add what `benchsite confirm` found about the items that fell, or that it knows to be broken.
 *
 * @param {Comparison} comparison
 * @param {Run} base
 * @param {Catalog} catalog
 */
function addTrials(comparison, base, catalog) {
  const { head, paired, trials } = comparison;
  /** @type {(positions: number[], run: Run) => boolean} */
  const includes = (positions, run) => positions.some((index) => catalog.runs[index].id === run.id);
  for (const trial of paired.pairs > 0 ? catalog.trials : []) {
    const baseItem = base.items.get(trial.item);
    const headItem = head.items.get(trial.item);
    if (!baseItem || !headItem || trials.has(trial.item)) continue;
    const isOfTheseRuns = includes(trial.bases, base) && includes(trial.heads, head);
    const isOfThisItem = isSameItem(baseItem, headItem) && isSameItem(headItem, trial);
    if (isOfTheseRuns && isOfThisItem && (headItem.result.revisions ?? "") === trial.revisions) {
      trials.set(trial.item, trial.result);
    }
  }
  for (const [id, result] of trials) {
    const hasFallen = (paired.changes.get(id) ?? 0) < 0;
    if (!hasFallen && result !== "confirmed") trials.delete(id);
  }
}
