// Runs item.html. The address has a `suite` and an `id`. Without an id, the page lists the suite's
// items that are worth a look. All that it says was worked out when the site was built.

const MAX_RUNS_IN_STRIP = 30;
const MAX_UNFOLDED_MODELS = 3;

/** @typedef {{suite: SuiteEntry, items: SuiteItems, id: string}} ItemContext */

/** @param {HTMLElement} view */
function startItemView(view) {
  const form = findElement(view, "form", HTMLFormElement);
  const suiteMenu = findElement(form, "select", HTMLSelectElement);
  const idField = findElement(form, "input", HTMLInputElement);
  const suggestions = findElement(view, "datalist", HTMLElement);
  submitToAddress(form);
  suiteMenu.addEventListener("change", () => {
    idField.value = "";
    suggestions.replaceChildren();
  });

  keepViewDrawn(view, async (parameters) => {
    /** @type {SuiteEntry[]} */
    const suites = await loadData("suites");
    if (suites.length === 0) throw new ReaderError("There are no items yet.");
    if (suiteMenu.length === 0) addOptions(suiteMenu, suites.map(({ name }) => [name, name]));
    const suite = findNamed(suites, parameters.get("suite") ?? suites[0].name, "suite");
    const typedId = parameters.get("id");
    fillForm(form, { suite: suite.name, id: typedId });

    /** @type {SuiteItems} */
    const items = await loadData(suite.file);
    suggestions.replaceChildren();
    addOptions(suggestions, items.ids.map((id) => [id, id]));
    if (typedId === null) return { title: suite.title, content: drawItemLists(suite, items) };
    const id = items.ids.includes(typedId) ? typedId : typedId.trim();
    return { title: `${id} in ${suite.name}`, content: await drawItem({ suite, items, id }) };
  });
}

/**
 * @param {SuiteEntry} suite
 * @param {SuiteItems} items
 */
function drawItemLists(suite, items) {
  const content = joined(createElement("h2", {}, drawLink(suite.page, drawName(suite.title))));
  const everyItem = { label: "All items", items: [...items.ids.keys()] };
  for (const list of [...items.marked, everyItem]) {
    const ids = list.items.map((position) => items.ids[position]);
    const heading = createElement("h3", {}, `${list.label} (${formatNumber(ids.length)})`);
    content.append(heading, drawItemLinks(suite.name, ids));
  }
  return content;
}

/** @param {ItemContext} context */
async function drawItem(context) {
  const { suite, items, id } = context;
  const position = items.ids.indexOf(id);
  if (position < 0) throw new ReaderError(`No run of ${suite.name} has an item "${id}".`);
  /** @type {ItemHistory[]} */
  const histories = await loadData(items.files[Math.floor(position / items.itemsPerFile)]);
  const { marks, models, command } = histories[position % items.itemsPerFile];
  const answers = await Promise.all(models.map((model) => loadAnswers(model.answerFile, id)));

  const suiteLink = drawLink(suite.page, drawName(suite.title));
  const content = joined(createElement("h2", {}, drawName(id), " in ", suiteLink));
  for (const mark of marks) {
    content.append(drawCallout(mark.tone, drawBadge(mark), `: ${mark.sentence}`));
  }
  content.append(drawModelsTable(models, context));

  const present = answers.find((answer, index) => answer && !models[index].isOutdated);
  if (present) {
    content.append(createElement("h3", {}, "Prompt and checks"));
    const html = present.systemHtml + present.promptHtml + present.checksHtml;
    content.append(createElement("div", { className: "card" }, renderedHtml(html)));
  } else {
    const reason = items.whyHidden ?? "The site has the prompts and answers of recent runs only.";
    content.append(drawParagraph(drawMuted(reason)));
  }
  if (answers.some((answer) => answer)) {
    const cards = models.map((model, index) => drawLatestAnswer(model, answers[index], context));
    content.append(createElement("h3", {}, "Latest answers"));
    content.append(createElement("div", { className: "answers" }, ...cards));
  }
  content.append(createElement("h3", {}, "Verdicts over commits"));
  for (const model of models) {
    const isOpen = models.length <= MAX_UNFOLDED_MODELS;
    content.append(drawFold(drawName(model.name), () => drawStretches(model, context), { isOpen }));
  }
  content.append(drawParagraph(drawMuted("In a terminal, this is ", drawCode(command), ".")));
  return content;
}

/**
 * Return all of a model's runs of the suite, oldest first.
 *
 * @param {ModelHistory} model
 * @param {ItemContext} context
 */
function arrivalsOf(model, { items }) {
  return required(items.models.find(({ name }) => name === model.name)).arrivals;
}

/** @param {Arrival} arrival */
function drawCommit({ name, step, description, day }) {
  const link = drawLink(`diffs/${step}.html`, drawName(description));
  if (name === null) return joined(`a run of ${day} (`, link, ")");
  return joined(drawCode(name), " ", link);
}

/**
 * Return a table of each model's latest result, and of the commit at which it began to fail.
 *
 * @param {ModelHistory[]} models
 * @param {ItemContext} context
 */
function drawModelsTable(models, context) {
  const rows = models.map((model) => {
    const latest = joined(drawUnscoredRun(model, context));
    latest.append(drawBadge(context.items.results[model.result]), " ");
    if (model.since) latest.append(`${model.since} `);
    if (model.failure) {
      const [lastPass, firstFailure] = model.failure.map((at) => arrivalsOf(model, context)[at]);
      const choice = { base: lastPass.run, head: firstFailure.run, item: context.id };
      const link = drawLink(viewAddress("compare", choice), "Before and after");
      latest.append(drawCommit(firstFailure), " · ", link);
    }
    const remarks = createElement("span", { className: "subline" }, model.remarks.join(", "));
    const name = createElement("span", { className: "model" }, drawName(model.name));
    return [name, joined(latest, remarks, drawStrip(model, context))];
  });
  return drawTable("", [{ title: "Model" }, { title: "Latest result", kind: "text" }], rows);
}

/**
 * Return words on a model's newest run if it has no score, to go before the latest verdict.
 *
 * @param {ModelHistory} model
 * @param {ItemContext} context
 */
function drawUnscoredRun(model, context) {
  if (!model.unscored) return "";
  const [resultPosition, arrivalPosition] = model.unscored;
  const result = context.items.results[resultPosition];
  const { run } = arrivalsOf(model, context)[arrivalPosition];
  const link = drawLink(`runs/${run}.html#failures`, "its newest run");
  return joined(drawBadge(result), ` ${result.reason} in `, link, ". Last verdict: ");
}

/**
 * Return a row of small squares for a model's latest runs, oldest first.
 *
 * @param {ModelHistory} model
 * @param {ItemContext} context
 */
function drawStrip(model, { items }) {
  const results = model.stretches.flatMap(([result, , runs]) => {
    return Array.from({ length: runs }, () => items.results[result]);
  });
  const squares = results.slice(-MAX_RUNS_IN_STRIP).map(({ label, tone }) => {
    return createElement("span", { className: tone, title: label });
  });
  // The tables under "Verdicts over commits" say the same in words.
  return createElement("span", { className: "strip", ariaHidden: "true" }, ...squares);
}

/**
 * Return a card with a model's latest answer. Of several attempts, the worst is shown first.
 *
 * @param {ModelHistory} model
 * @param {AnswersOfItem | undefined} answers
 * @param {ItemContext} context
 */
function drawLatestAnswer(model, answers, context) {
  const { run, day } = arrivalsOf(model, context)[model.latest];
  const header = createElement("header", {}, createElement("strong", {}, drawName(model.name)));
  header.append(" ", drawBadge(context.items.results[model.result]));
  header.append(" ", drawMuted(drawLink(`runs/${run}.html`, `run of ${day}`)));
  const card = createElement("article", { className: "card" }, header);
  if (!answers || answers.answersHtml.length === 0) {
    card.append(drawParagraph(drawMuted("The answer is not on this site.")));
    return card;
  }
  if (model.isOutdated) {
    const summary = "It answered an earlier version of the item";
    card.append(drawFold(summary, () => renderedHtml(answers.promptHtml + answers.checksHtml)));
  }
  card.append(renderedHtml(answers.answersHtml[answers.worst]));
  const others = answers.answersHtml.toSpliced(answers.worst, 1);
  if (others.length > 0) {
    const summary = formatCount(others.length, "other attempt");
    card.append(drawFold(summary, () => renderedHtml(others.join(""))));
  }
  return card;
}

/**
 * Return a table of the commits at which a model's result changed, newest first.
 *
 * @param {ModelHistory} model
 * @param {ItemContext} context
 */
function drawStretches(model, context) {
  const rows = model.stretches.toReversed().map(([position, first, runs, followsEdit]) => {
    const result = context.items.results[position];
    const arrival = arrivalsOf(model, context)[first];
    const remarks = [followsEdit ? "after an edit" : "", result.reason].filter((text) => text);
    const subline = createElement("span", { className: "subline" }, remarks.join(", "));
    const since = joined(drawCommit(arrival), drawMuted(` · ${arrival.day}`));
    return [joined(drawBadge(result), subline), since, formatNumber(runs)];
  });
  /** @type {TableColumn[]} */
  const columns = [{ title: "Result" }, { title: "From the commit", kind: "text" }];
  return drawTable("", [...columns, ...numberColumns("Runs")], rows);
}
