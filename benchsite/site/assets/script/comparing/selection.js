// Chooses the runs to compare, by the rules in benchsite/records/selection.
//
// A side is one run, or a revision with all the runs that it had. A run's key is its suite and its
// model. Lists of runs are oldest first.

/** @typedef {{run: CatalogRun, position?: never} | {position: number, run?: never}} Side */
/** @typedef {{side: Side, runs: CatalogRun[]}} SideRuns A side with its runs of one key. */

/**
 * @typedef {object} Match Two runs to compare.
 * @property {CatalogRun | null} base
 * @property {CatalogRun} head
 * @property {number} gates
 * @property {number} baseGates
 * @property {boolean} isExternal
 * @property {boolean} usesTrials
 */

/** @param {CatalogRun} run */
function keyOfRun(run) {
  // Keys sort by suite first, because no name has a character that comes before this one.
  return `${run.suite}\0${run.model}`;
}

/** @param {CatalogRun[]} runs */
function sortedByAge(runs) {
  return runs.toSorted((first, second) => (first.id < second.id ? -1 : 1));
}

/**
 * Return the runs of a side by key, in the order in which they arrived.
 *
 * @param {Side} side
 * @param {Catalog} catalog
 */
function runsByKey(side, catalog) {
  /** @type {Set<CatalogRun>} */
  const runs = new Set(side.run ? [side.run] : []);
  for (const revision of catalog.revisions.slice(0, (side.position ?? -1) + 1)) {
    for (const position of revision.added) {
      // A run that a revert has brought back counts from then.
      runs.delete(catalog.runs[position]);
      runs.add(catalog.runs[position]);
    }
  }
  /** @type {Map<string, CatalogRun[]>} */
  const byKey = new Map([...runs].map(keyOfRun).sort().map((key) => [key, []]));
  for (const run of runs) {
    byKey.get(keyOfRun(run))?.push(run);
  }
  return byKey;
}

/**
 * @param {Period[]} periods
 * @param {Side} side
 */
function isWithin(periods, { position }) {
  if (position === undefined) return false;
  return periods.some(([first, last]) => first <= position && position <= last);
}

/** @param {CatalogRun[]} runs */
function newestFullRun(runs) {
  return runs.findLast((run) => run.isFull);
}

/**
 * Return the newest run that asked every item, or else the newest.
 *
 * @param {CatalogRun[]} runs
 */
function newestWholeRun(runs) {
  return runs.findLast((run) => !run.isPartial) ?? runs.at(-1);
}

/**
 * Return one key's runs, with the newest that matches the side's files last if there is one.
 *
 * @param {CatalogRun[]} runs
 * @param {CatalogRun[]} borrowable These runs from elsewhere may stand for the side too.
 * @param {Side} side
 */
function withMatchingRunLast(runs, borrowable, side) {
  const newest = newestFullRun(runs);
  if (newest && isWithin(newest.whenMatched, side)) return runs;
  const candidates = [...runs, ...borrowable].filter((run) => isWithin(run.whenMatched, side));
  const matching = newestFullRun(sortedByAge(candidates));
  return matching ? [...runs.filter((run) => run !== matching), matching] : runs;
}

/**
 * Return each side's runs of one key, in an order in which the last full one is that which counts.
 *
 * @param {SideRuns} base
 * @param {SideRuns} head
 * @param {CatalogRun[]} allRuns Every run of the key.
 * @param {Catalog} catalog
 */
function withMatchingRuns(base, head, allRuns, catalog) {
  // A run that was made for the head, and matches its files, never stands for the base.
  const notOfHead = allRuns.filter((run) => {
    return !head.runs.includes(run) || !isWithin(run.whenMatched, head.side);
  });
  if (!catalog.hasResultsBranch) {
    const borrowable = head.side.run ? [] : notOfHead.filter((run) => head.runs.includes(run));
    return [withMatchingRunLast(base.runs, borrowable, base.side), head.runs];
  }
  // With a results branch, a step of the history keeps to its own runs, and a tag may use any.
  const { position } = head.side;
  const canBorrow = position !== undefined && catalog.revisions[position].isBetweenSteps;
  return [
    withMatchingRunLast(base.runs, canBorrow ? notOfHead : [], base.side),
    withMatchingRunLast(head.runs, canBorrow ? allRuns : [], head.side),
  ];
}

/**
 * Return the base's run and the head's run of one key, as `benchsite diff` chooses them.
 *
 * @param {SideRuns} base
 * @param {SideRuns} head
 * @param {CatalogRun[]} allRuns
 * @param {Catalog} catalog
 */
function chooseRuns(base, head, allRuns, catalog) {
  const namedBase = base.side.run;
  const [baseRuns, headRuns] = withMatchingRuns(base, head, allRuns, catalog);
  const baseRun = namedBase ?? newestFullRun(baseRuns);
  if (head.side.run) return { baseRun, headRun: head.runs.at(0) };

  // This is `candidate_run`: the newest of the runs that the base lacks, or else the newest full.
  const remaining = withoutUndoneRuns(headRuns, baseRuns, head.side);
  const newRuns = namedBase
    ? remaining.filter((run) => run.id > namedBase.id)
    : remaining.filter((run) => !baseRuns.includes(run));
  const inOrder = catalog.hasResultsBranch ? newRuns : sortedByAge(newRuns);
  const headRun = newestWholeRun(inOrder) ?? newestFullRun(headRuns);

  // This is `without_stale_old_runs`: such a run of the base says nothing about the head.
  if (headRun && !namedBase && baseRuns.includes(headRun) && isStaleAt(head.side, headRun)) {
    return { baseRun, headRun: undefined };
  }
  return { baseRun, headRun };
}

/**
 * Return the head's runs without those of changes that it has since undone.
 *
 * Such a run does not match the head's files, and comes before a run of the base that does.
 *
 * @param {CatalogRun[]} headRuns
 * @param {CatalogRun[]} baseRuns
 * @param {Side} head
 */
function withoutUndoneRuns(headRuns, baseRuns, head) {
  const lastMatchingOfBase = headRuns.findLastIndex((run) => {
    return run.isFull && isWithin(run.whenMatched, head) && baseRuns.includes(run);
  });
  return headRuns.filter((run, index) => {
    return index > lastMatchingOfBase || isWithin(run.whenMatched, head);
  });
}

/**
 * Return whether a side's files test a run's suite and model, and would measure something else.
 *
 * @param {Side} side
 * @param {CatalogRun} run
 */
function isStaleAt(side, run) {
  return isWithin(run.whenTested, side) && !isWithin(run.whenMatched, side);
}

/**
 * Return what `benchsite diff BASE HEAD` compares.
 *
 * @param {Side} base
 * @param {Side} head
 * @param {Catalog} catalog
 * @returns {Match[]}
 */
function matchesOfSides(base, head, catalog) {
  const baseRuns = runsByKey(base, catalog);
  const headRuns = runsByKey(head, catalog);
  const allRuns = runsByKey({ position: catalog.revisions.length - 1 }, catalog);
  const headRevision = head.position === undefined ? null : catalog.revisions[head.position];
  const retired = base.run ? [] : (headRevision?.retired ?? []);
  // A run that is named is compared only with its own key, or with another run that is named.
  const namedRun = head.run ?? base.run;
  const matches = [];
  for (const key of namedRun ? [keyOfRun(namedRun)] : allRuns.keys()) {
    const { baseRun, headRun } = chooseRuns(
      { side: base, runs: baseRuns.get(key) ?? [] },
      { side: head, runs: headRuns.get(key) ?? [] },
      allRuns.get(key) ?? [],
      catalog,
    );
    if (!headRun || headRun === baseRun) continue;
    if (retired.includes(headRun.suite) || retired.includes(headRun.model)) continue;
    const gates = gatesAt(head, headRun, catalog) ?? headRun.gatesToday;
    matches.push({
      base: baseRun ?? null,
      head: headRun,
      gates,
      baseGates: gatesAt(base, headRun, catalog) ?? recordedGates(baseRun, headRun) ?? gates,
      isExternal: (headRevision ?? catalog).externalModels.includes(headRun.model),
      usesTrials: true,
    });
  }
  return matches;
}

/**
 * Return the gates that a revision set for a run's suite. A side that is one run sets none.
 *
 * @param {Side} side
 * @param {CatalogRun} run
 * @param {Catalog} catalog
 */
function gatesAt({ position }, run, catalog) {
  if (position === undefined) return undefined;
  return new Map(catalog.revisions[position].gates).get(run.suite);
}

/**
 * Return the gates that the base recorded, if it is a full run of the head's suite.
 *
 * @param {CatalogRun | undefined} base
 * @param {CatalogRun} head
 */
function recordedGates(base, head) {
  return base?.isFull && base.suite === head.suite ? base.gatesRecorded : undefined;
}

/**
 * Return what `benchsite compare BASE_MODEL MODEL --at REVISION` compares.
 *
 * @param {{baseModel: string, model: string, suite?: string, position: number}} choice
 * @param {Catalog} catalog
 * @returns {Match[]}
 */
function matchesOfModels({ baseModel, model, suite, position }, catalog) {
  const runsOfKeys = [...runsByKey({ position }, catalog).values()];
  const inOrder = catalog.hasResultsBranch ? runsOfKeys : runsOfKeys.map(sortedByAge);
  const matches = [];
  for (const runs of inOrder.filter(([first]) => first.model === model)) {
    const head = required(newestWholeRun(runs));
    const isDefault = !head.isProbe && !catalog.retired.includes(head.suite);
    const baseRuns = inOrder.find(([first]) => {
      return first.model === baseModel && first.suite === head.suite;
    });
    if (baseRuns && (suite ? head.suite === suite : isDefault)) {
      const base = required(newestFullRun(baseRuns) ?? newestWholeRun(baseRuns));
      const gates = head.gatesToday;
      matches.push({ base, head, gates, baseGates: gates, isExternal: false, usesTrials: false });
    }
  }
  return matches;
}
