// The parts from which the browser draws a view. They have the classes of the built-in templates.
//
// A string always becomes text. The one way to add markup is `renderedHtml`.

/** @typedef {{title: string, kind?: "n" | "text"}} TableColumn "n" is for numbers. */

/**
 * Return the elements of some HTML that the site's templates rendered when the site was built.
 *
 * @param {string} html
 */
function renderedHtml(html) {
  const template = document.createElement("template");
  // eslint-disable-next-line no-restricted-syntax -- The templates have escaped all text in it.
  template.innerHTML = html;
  return document.importNode(template.content, true);
}

/** @param {...Content} contents */
function joined(...contents) {
  const fragment = document.createDocumentFragment();
  fragment.append(...contents);
  return fragment;
}

/** @param {string} text */
function drawCode(text) {
  return createElement("code", {}, drawName(text));
}

/** @param {...Content} contents */
function drawMuted(...contents) {
  return createElement("span", { className: "muted" }, ...contents);
}

/** @param {...Content} contents */
function drawParagraph(...contents) {
  return createElement("p", {}, ...contents);
}

/**
 * @param {Tone} tone
 * @param {...Content} contents
 */
function drawCallout(tone, ...contents) {
  return createElement("p", { className: `callout ${tone}` }, ...contents);
}

/** @param {{label: string, tone: Tone}} badge */
function drawBadge({ label, tone }) {
  return createElement("span", { className: `badge ${tone}` }, label);
}

/**
 * Return the address of one of the two views that the browser draws.
 *
 * @param {"compare" | "item"} page
 * @param {Record<string, string>} choices
 */
function viewAddress(page, choices) {
  return `${page}.html?${new URLSearchParams(choices)}`;
}

/**
 * @param {string} caption
 * @param {TableColumn[]} columns
 * @param {Content[][]} rows
 */
function drawTable(caption, columns, rows) {
  const table = createElement("table", {});
  if (caption) table.createCaption().append(drawName(caption));
  const headings = columns.map(({ title, kind }) => {
    return createElement("th", { scope: "col", className: kind === "n" ? "n" : "" }, title);
  });
  table.createTHead().insertRow().append(...headings);
  const body = table.createTBody();
  for (const row of rows) {
    const cells = row.map((content, index) => {
      return createElement("td", { className: columns[index].kind ?? "" }, content);
    });
    body.insertRow().append(...cells);
  }
  return createElement("div", { className: "scroll", tabIndex: 0 }, table);
}

/**
 * @param {...string} titles
 * @returns {TableColumn[]}
 */
function numberColumns(...titles) {
  return titles.map((title) => ({ title, kind: "n" }));
}

/** @param {[label: string, value: Content][]} facts */
function drawFacts(facts) {
  const entries = facts.map(([label, value]) => {
    return createElement("div", {}, createElement("dt", {}, label), createElement("dd", {}, value));
  });
  return createElement("dl", { className: "facts" }, ...entries);
}

/**
 * Return a fold whose content is drawn, and its data loaded, only when it is first opened.
 *
 * @param {Content} summary
 * @param {() => Content | Promise<Content>} drawContent
 * @param {{isOpen?: boolean, className?: string}} [options]
 */
function drawFold(summary, drawContent, { isOpen = false, className = "" } = {}) {
  const content = createElement("div", {});
  const fold = createElement("details", { className, open: isOpen });
  fold.append(createElement("summary", {}, summary), content);
  let isDrawn = false;

  async function drawIfOpen() {
    if (!fold.open || isDrawn) return;
    isDrawn = true;
    try {
      const drawn = drawContent();
      content.replaceChildren(drawn instanceof Promise ? await drawn : drawn);
    } catch (error) {
      isDrawn = false;
      content.replaceChildren(drawProblem(error));
    }
  }

  fold.addEventListener("toggle", drawIfOpen);
  drawIfOpen();
  return fold;
}

/**
 * Return a callout with the message of a ReaderError. Any other error is a bug, and is thrown.
 *
 * @param {unknown} error
 */
function drawProblem(error) {
  if (!(error instanceof ReaderError)) throw error;
  return drawCallout("warn", error.message);
}

/**
 * This is the address's query for the view that is drawn, or is being drawn.
 *
 * @type {string | null}
 */
let drawnQuery = null;

/**
 * Add to the address something that the view already shows, without drawing it again.
 *
 * @param {string} name
 * @param {string} value
 */
function noteInAddress(name, value) {
  const parameters = new URLSearchParams(location.search);
  parameters.set(name, value);
  drawnQuery = parameters.toString();
  history.replaceState(null, "", `?${drawnQuery}`);
}

/**
 * Make a view follow the address. `draw` returns its content and a line that says what it shows.
 *
 * @param {HTMLElement} view
 * @param {(parameters: URLSearchParams) => Promise<{content: Content, title: string}>} draw
 */
function keepViewDrawn(view, draw) {
  const drawn = findElement(view, ".drawn", HTMLElement);
  const progress = findElement(view, ".progress", HTMLElement);
  const pageTitle = document.title;
  view.hidden = false;

  followAddress(async (parameters) => {
    const query = parameters.toString();
    if (query === drawnQuery) return; // Only the anchor has changed.
    drawnQuery = query;
    progress.textContent = "Loading…";
    view.ariaBusy = "true";
    const { content, title } = await draw(parameters).catch((error) => {
      return { content: drawProblem(error), title: "" };
    });
    if (query !== drawnQuery) return; // The reader has moved on meanwhile.
    drawn.replaceChildren(content);
    progress.textContent = title || (drawn.firstElementChild?.textContent ?? "");
    document.title = title ? `${title} · ${pageTitle}` : pageTitle;
    view.ariaBusy = "false";
    showAnchor(drawn.querySelector(".chosen"));
  });
}

/**
 * Make submitting a form put its filled fields, and nothing else, in the address.
 *
 * @param {HTMLFormElement} form
 */
function submitToAddress(form) {
  form.autocomplete = "off";
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const filled = namedFields(form).filter(({ value }) => value !== "");
    const query = new URLSearchParams(filled.map(({ name, value }) => [name, value]));
    history.pushState(null, "", `?${query}`);
    tellAddressFollowers();
  });
}

/**
 * Set a form's fields to some values, by name. The other fields are emptied.
 *
 * @param {HTMLFormElement} form
 * @param {Record<string, string | null | undefined>} values
 */
function fillForm(form, values) {
  for (const field of namedFields(form)) {
    field.value = values[field.name] ?? "";
  }
}

/**
 * Add options to a menu or to a list of suggestions.
 *
 * @param {Element} list
 * @param {[value: string, label: string][]} options
 */
function addOptions(list, options) {
  const elements = joined();
  for (const [value, label] of options) {
    elements.append(new Option(label, value));
  }
  list.append(elements);
}

/**
 * Return the suite or the model that has, or once had, a name. Throw ReaderError if there is none.
 *
 * @template {Names} Entry
 * @param {Entry[]} entries
 * @param {string} name
 * @param {string} noun
 */
function findNamed(entries, name, noun) {
  const entry =
    entries.find((candidate) => candidate.name === name) ??
    entries.find((candidate) => candidate.names.includes(name));
  if (!entry) throw new ReaderError(`This site has no ${noun} "${name}". Choose one above.`);
  return entry;
}
