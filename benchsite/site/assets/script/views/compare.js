// Runs compare.html: reads the reader's choice from the address, and draws its diff.
//
// The address has either `base` and `head`, or `model` and `against` with an optional `suite` and
// `at`. With `item`, that item's two answers are opened.

const MIN_ID_CHARACTERS = 4;
const MAX_STALE_RUNS_NAMED = 5;

/**
 * @typedef {object} Choice
 * @property {string} title
 * @property {Match[]} matches
 * @property {string | null} command It prints the same diff, if any command can name the sides.
 * @property {[label: string, value: Content][]} facts
 * @property {string[]} warnings
 * @property {string} whyEmpty This explains a choice that has no matches.
 */

/** @param {HTMLElement} view */
function startCompareView(view) {
  const sidesForm = findElement(view, "[data-kind=sides] form", HTMLFormElement);
  const modelsForm = findElement(view, "[data-kind=models] form", HTMLFormElement);
  submitToAddress(sidesForm);
  submitToAddress(modelsForm);
  let hasOptions = false;
  // A long history has thousands of suggestions, and most readers need none.
  const suggest = async () => offerSuggestions(view, await loadData("catalog"));
  view.addEventListener("focusin", suggest, { once: true });

  keepViewDrawn(view, async (parameters) => {
    /** @type {Catalog} */
    const catalog = await loadData("catalog");
    if (catalog.runs.length === 0) throw new ReaderError("There are no results to compare yet.");
    if (!hasOptions) offerChoices(view, catalog);
    hasOptions = true;

    const comparesModels = parameters.has("model");
    required(sidesForm.closest("details")).open = !comparesModels;
    required(modelsForm.closest("details")).open = comparesModels;
    const choice = comparesModels
      ? chooseModels(parameters, modelsForm, catalog)
      : chooseSides(parameters, sidesForm, catalog);
    const diff = await diffOfMatches(choice.matches, catalog);
    return { title: choice.title, content: drawDiff(choice, diff, parameters.get("item")) };
  });
}

/**
 * Fill the lists that suggest commits, tags and runs, newest first.
 *
 * @param {HTMLElement} view
 * @param {Catalog} catalog
 */
function offerSuggestions(view, catalog) {
  /** @type {[string, string][]} */
  const revisions = catalog.revisions.toReversed().map((revision) => {
    return [revision.name, `${revision.day} ${revision.description}`];
  });
  /** @type {[string, string][]} */
  const runs = catalog.runs.toReversed().map((run) => [run.id, `${run.suite} on ${run.model}`]);
  addOptions(findElement(view, "#commit-choices", HTMLElement), revisions);
  addOptions(findElement(view, "#side-choices", HTMLElement), [...revisions, ...runs]);
}

/**
 * Fill the menus of models and suites.
 *
 * @param {HTMLElement} view
 * @param {Catalog} catalog
 */
function offerChoices(view, catalog) {
  const lists = { model: catalog.models, against: catalog.models, suite: catalog.suites };
  for (const [field, entries] of Object.entries(lists)) {
    const menu = findElement(view, `select[name=${field}]`, HTMLSelectElement);
    addOptions(menu, entries.map(({ name }) => [name, name]));
    if (field === "model") menu.selectedIndex = Math.min(1, entries.length - 1);
  }
  findElement(view, "[data-kind=models]", HTMLElement).hidden = catalog.models.length < 2;
}

/**
 * Return the revision or the run that the reader named. Throw ReaderError unless there is one.
 *
 * @param {string} typed
 * @param {Catalog} catalog
 * @returns {Side}
 */
function findSide(typed, catalog) {
  const name = typed.trim();
  const position = catalog.revisions.findIndex((revision) => {
    return revision.name === name || revision.reference === name;
  });
  if (position >= 0) return { position };
  if (name === "HEAD") return newestSide(catalog);

  const text = name.toLowerCase();
  const candidates = text.length < MIN_ID_CHARACTERS ? [] : sidesLike(text, catalog);
  if (candidates.length === 1) return candidates[0];
  if (candidates.length > 1) {
    throw new ReaderError(`"${name}" fits several commits or runs. Give more of it.`);
  }
  throw new ReaderError(
    `This site has no commit, tag or run "${name}". It has the commits that added runs, and the ` +
      "newest tags. For any other, run benchsite diff in a clone of the project.",
  );
}

/**
 * Return the sides that part of an id stands for or, if there are none, part of a subject.
 *
 * A commit whose runs were stored by a later one stands for that later one.
 *
 * @param {string} text It is in lower case.
 * @param {Catalog} catalog
 * @returns {Side[]}
 */
function sidesLike(text, { revisions, runs }) {
  /** @param {(revision: Revision) => boolean | undefined} fits */
  function revisionsThat(fits) {
    // A commit that has several batches of runs stands for the last, which has them all.
    /** @type {Map<string | null, Side>} */
    const sideByCommit = new Map();
    for (const [position, revision] of revisions.entries()) {
      if (fits(revision)) sideByCommit.set(revision.commit, { position });
    }
    return [...sideByCommit.values()];
  }

  const fittingRuns = runs.filter(({ id }) => id.startsWith(text) || id.endsWith(`-${text}`));
  const fittingCommits = revisionsThat(({ commit }) => commit?.startsWith(text));
  const bestFirst = [
    [...fittingCommits, ...fittingRuns.map((run) => ({ run }))],
    revisionsThat(({ measuredCommit }) => measuredCommit?.startsWith(text)),
    revisionsThat(({ description }) => description.toLowerCase().includes(text)),
  ];
  return bestFirst.find((sides) => sides.length > 0) ?? [];
}

/**
 * Return the side that a head is compared with unless the reader names one: the one before it.
 *
 * @param {Side} head
 * @param {Catalog} catalog
 * @returns {Side}
 */
function sideBefore(head, catalog) {
  const { run, position } = head;
  if (run) {
    const sameKey = catalog.runs.filter((other) => keyOfRun(other) === keyOfRun(run));
    return { run: newestFullRun(sameKey.slice(0, sameKey.indexOf(run))) ?? run };
  }
  const isStep = (/** @type {Revision} */ revision) => !revision.isTag;
  const ownStep = catalog.revisions.slice(0, position + 1).findLastIndex(isStep);
  const previousStep = catalog.revisions.slice(0, ownStep).findLastIndex(isStep);
  return { position: previousStep < 0 ? position : previousStep };
}

/**
 * @param {Catalog} catalog
 * @returns {{position: number}}
 */
function newestSide(catalog) {
  return { position: catalog.revisions.findLastIndex((revision) => !revision.isTag) };
}

/**
 * Return what the page calls a side, its name in a command, and a description with a link.
 *
 * @param {Side} side
 * @param {Catalog} catalog
 */
function describeSide({ run, position }, catalog) {
  if (run) return { name: run.id, shellName: run.id, content: drawRunLink(run) };
  const revision = catalog.revisions[position];
  const { name } = revision;
  const description = drawName(revision.description);
  const subject = revision.isTag ? description : drawLink(`diffs/${revision.id}.html`, description);
  const content = joined(drawCode(name), " ", subject, drawMuted(` · ${revision.day}`));
  return { name, shellName: revision.shellName, content };
}

/**
 * @param {URLSearchParams} parameters
 * @param {HTMLFormElement} form
 * @param {Catalog} catalog
 * @returns {Choice}
 */
function chooseSides(parameters, form, catalog) {
  const baseName = parameters.get("base");
  const headName = parameters.get("head");
  // What the reader typed stays in the form if it cannot be found.
  fillForm(form, { base: baseName, head: headName });
  const headSide = headName ? findSide(headName, catalog) : newestSide(catalog);
  const baseSide = baseName ? findSide(baseName, catalog) : sideBefore(headSide, catalog);
  const base = describeSide(baseSide, catalog);
  const head = describeSide(headSide, catalog);
  fillForm(form, { base: base.name, head: head.name });
  const matches = matchesOfSides(baseSide, headSide, catalog);
  const bases = matches.flatMap((match) => match.base ?? []);
  const consequence = "This diff then covers earlier changes too.";
  const areBothNamed = base.shellName !== null && head.shellName !== null;
  return {
    title: `${base.name} → ${head.name}`,
    matches,
    warnings: warnOfStaleRuns(bases, baseSide, base.name, consequence),
    command: areBothNamed ? `benchsite diff ${base.shellName} ${head.shellName}` : null,
    facts: [
      ["Base", base.content],
      ["Head", head.content],
    ],
    whyEmpty: `${head.name} has no new runs relative to ${base.name}.`,
  };
}

/**
 * @param {URLSearchParams} parameters
 * @param {HTMLFormElement} form
 * @param {Catalog} catalog
 * @returns {Choice}
 */
function chooseModels(parameters, form, catalog) {
  const model = findNamed(catalog.models, parameters.get("model") ?? "", "model");
  const anotherModel = catalog.models.find((other) => other !== model) ?? model;
  const againstName = parameters.get("against") ?? anotherModel.name;
  const against = findNamed(catalog.models, againstName, "model");
  const suiteName = parameters.get("suite");
  const suite = suiteName ? findNamed(catalog.suites, suiteName, "suite") : null;
  const atName = parameters.get("at");
  const values = { model: model.name, against: against.name, suite: suite?.name };
  fillForm(form, { ...values, at: atName });
  if (model === against) throw new ReaderError("Choose two different models.");
  const { position } = atName ? findSide(atName, catalog) : newestSide(catalog);
  if (position === undefined) throw new ReaderError("Compare models at a commit or a tag.");
  const at = describeSide({ position }, catalog);
  if (atName) fillForm(form, { ...values, at: at.name });

  let command = `benchsite compare ${against.shellName} ${model.shellName}`;
  if (suite) command += ` --suite ${suite.shellName}`;
  if (atName && at.shellName) command += ` --at ${at.shellName}`;
  const choice = { baseModel: against.name, model: model.name, suite: suite?.name, position };
  const shared = suite ? `do not both have a run of ${suite.name}` : "have no suite in common";
  const matches = matchesOfModels(choice, catalog);
  const runs = matches.flatMap((match) => [required(match.base), match.head]);
  const consequence = "The two models may have been asked in different ways.";
  return {
    title: `${model.name} against ${against.name}`,
    matches,
    warnings: warnOfStaleRuns(runs, { position }, at.name, consequence),
    command,
    facts: [["At", at.content]],
    whyEmpty: `At that commit, ${against.name} and ${model.name} ${shared}.`,
  };
}

/**
 * Return a warning if any of these runs did not match the files of a side, or else none.
 *
 * @param {CatalogRun[]} runs
 * @param {Side} side
 * @param {string} sideName
 * @param {string} consequence
 */
function warnOfStaleRuns(runs, side, sideName, consequence) {
  const stale = runs.filter((run) => isStaleAt(side, run));
  if (stale.length === 0) return [];
  const names = stale.slice(0, MAX_STALE_RUNS_NAMED).map((run) => `${run.suite} on ${run.model}`);
  if (stale.length > names.length) names.push(`and ${stale.length - names.length} more`);
  return [`At ${sideName}, these results were already stale: ${names.join(", ")}. ${consequence}`];
}
