// Narrows a leaderboard, adds columns to it, and downloads what it shows.
//
// Each row has a *record*, with the fields of a download. Fields such as "label.size" and
// "about.license" describe the model. Fields such as "group.algebra" can be shown as columns.

/** @typedef {string | number | boolean | null} FieldValue */
/** @typedef {Record<string, FieldValue>} BoardRecord */
/** @typedef {Map<HTMLTableRowElement, BoardRecord>} RecordsByRow */

const METADATA_FIELD = /^(about|label)\./;
const SLICE_FIELD = /^(group|score)\./;
const SEARCHABLE_MARKS = ["imported", "external", "stale"];
const HEAT_MAP_SHADES = 6;
/** Added columns go after the rank, the model, the score and its interval. */
const FIRST_ADDED_COLUMN = 4;

/**
 * Return the record of each of a board's rows, by the row's element.
 *
 * @param {HTMLElement} board
 * @returns {RecordsByRow}
 */
function readRecords(board) {
  const script = findElement(board, "script", HTMLScriptElement);
  const body = findElement(board, "tbody", HTMLTableSectionElement);
  /** @type {{ fields: string[], rows: FieldValue[][] }} */
  const { fields, rows } = JSON.parse(script.textContent);
  /** @type {RecordsByRow} */
  const records = new Map();
  [...body.rows].forEach((row, rowIndex) => {
    const entries = fields.map((field, fieldIndex) => [field, rows[rowIndex][fieldIndex]]);
    records.set(row, Object.fromEntries(entries));
  });
  return records;
}

/**
 * Return a text in the form that searches and filters compare: without case or accents.
 *
 * @param {string} text
 */
function simplify(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}

/**
 * Return the text that a search looks through: a model's name, its marks and its metadata.
 *
 * @param {BoardRecord} record
 */
function searchableText(record) {
  const texts = [record.model, ...SEARCHABLE_MARKS.filter((mark) => record[mark])];
  for (const [field, value] of Object.entries(record)) {
    if (METADATA_FIELD.test(field) && field !== "about.url") texts.push(value ?? "");
  }
  return simplify(texts.join("\n"));
}

/**
 * Return whether a record passes the filters, which are the values of the board's form.
 *
 * @param {BoardRecord} record
 * @param {FormData} filters
 */
function passesFilters(record, filters) {
  for (const [field, value] of Object.entries(record)) {
    const choices = METADATA_FIELD.test(field) ? formTexts(filters, field).map(simplify) : [];
    if (choices.length > 0 && !choices.includes(simplify(String(value ?? "")))) return false;
  }
  if (filters.get("best") && !record.best_value) return false;
  // A model whose cost is unknown is not known to be cheap.
  const cost = Number(record.cost_of_1000_attempts ?? Infinity);
  if (filters.get("cost") && cost > Number(filters.get("cost"))) return false;
  // A date may be only a year or a month, and is then compared with as much of the other.
  const released = String(record["about.released"] ?? "");
  const [sinceDate = ""] = formTexts(filters, "since");
  const since = sinceDate.slice(0, released.length || undefined);
  if (released < since) return false;

  const text = searchableText(record);
  const [query = ""] = formTexts(filters, "q");
  return simplify(query).split(/\s+/).every((word) => text.includes(word));
}

/**
 * Fade the points of the models that are filtered out, in the page's scatter plots.
 *
 * @param {RecordsByRow} records
 */
function fadePoints(records) {
  /** @type {Set<string>} */
  const shownModels = new Set();
  for (const [row, record] of records) {
    if (!row.hidden) shownModels.add(String(record.model));
  }
  for (const point of findElements(document, ".chart:not(.choosable) [data-name]", SVGElement)) {
    point.classList.toggle("faded", !shownModels.has(required(point.dataset.name)));
  }
}

/**
 * Return a score as the other cells show it. Only an exact 0 or 1 is 0.0% or 100.0%.
 *
 * @param {number} score
 */
function formatScore(score) {
  const isExtreme = score < 1e-9 || score > 1 - 1e-9;
  const shown = isExtreme ? score : Math.min(Math.max(score, 0.001), 0.999);
  /** @type {Intl.NumberFormatOptions} */
  const format = { minimumFractionDigits: 1, maximumFractionDigits: 1, roundingMode: "halfEven" };
  return `${(shown * 100).toLocaleString("en", format)}%`;
}

/**
 * Return the cell of an added column. It has a dash if the model has no such score.
 *
 * @param {FieldValue} score
 */
function createScoreCell(score) {
  if (typeof score !== "number") return createElement("td", { className: "n added" }, "–");
  const shade = Math.min(HEAT_MAP_SHADES - 1, Math.floor(score * HEAT_MAP_SHADES));
  const cell = createElement("td", { className: `n added heat${shade}` }, formatScore(score));
  cell.dataset.sort = String(score);
  return cell;
}

/**
 * Put the cells of the added columns in their place in a row.
 *
 * @param {HTMLTableRowElement} row
 * @param {HTMLTableCellElement[]} cells
 */
function addCells(row, cells) {
  const cellBefore = row.cells[FIRST_ADDED_COLUMN - 1] ?? row.lastElementChild;
  cellBefore.after(...cells);
}

/**
 * Make the table's added columns those of the checked boxes.
 *
 * @param {HTMLTableElement} table
 * @param {RecordsByRow} records
 * @param {HTMLInputElement[]} checkedBoxes
 */
function showColumns(table, records, checkedBoxes) {
  const headingRow = required(table.tHead).rows[0];
  const shownFields = findElements(headingRow, ".added", HTMLTableCellElement).map(columnName);
  const wantedFields = checkedBoxes.map((box) => box.value);
  if (JSON.stringify(shownFields) === JSON.stringify(wantedFields)) return;

  table.querySelectorAll(".added").forEach((cell) => cell.remove());
  const headings = checkedBoxes.map((box) => {
    const title = required(box.parentElement).textContent.trim();
    const heading = createElement("th", { scope: "col", className: "n added" }, title);
    heading.dataset.name = box.value;
    return heading;
  });
  addCells(headingRow, headings);
  for (const [row, record] of records) {
    addCells(row, wantedFields.map((field) => createScoreCell(record[field])));
  }
}

/**
 * Return these fields of the rows that are on the screen, in the order that they have there.
 *
 * @param {HTMLTableElement} table
 * @param {RecordsByRow} records
 * @param {string[]} fields
 * @returns {BoardRecord[]}
 */
function recordsOnScreen(table, records, fields) {
  const shownRows = [...table.tBodies[0].rows].filter((row) => !row.hidden);
  return shownRows.map((row) => {
    const record = required(records.get(row));
    return Object.fromEntries(fields.map((field) => [field, record[field]]));
  });
}

/**
 * Return a value as a cell of a CSV file, in which a spreadsheet finds no formula.
 *
 * @param {FieldValue} value
 */
function csvCell(value) {
  if (value === null) return "";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "number") return String(value);
  const text = /^(\s*[=+\-@]|[\t\r])/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

/**
 * Return the text of a CSV file, with a line of headings and a line for each record.
 *
 * @param {string[]} fields
 * @param {BoardRecord[]} records
 */
function csvText(fields, records) {
  const lines = [fields.map(csvCell).join(",")];
  for (const record of records) {
    lines.push(fields.map((field) => csvCell(record[field])).join(","));
  }
  return `${lines.join("\n")}\n`;
}

/**
 * Have the browser save a text as a file.
 *
 * @param {string} name
 * @param {string} type The media type, such as "text/csv".
 * @param {string} text
 */
function saveFile(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  createElement("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Let only one of a form's panels be open, and close it on Escape or a click elsewhere.
 *
 * @param {HTMLFormElement} form
 */
function makePanelsClose(form) {
  const openPanels = () => findElements(form, ".panel[open]", HTMLDetailsElement);
  document.addEventListener("click", ({ target }) => {
    for (const panel of openPanels()) {
      panel.open = target instanceof Node && panel.contains(target);
    }
  });
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    for (const panel of openPanels()) {
      panel.open = false;
      findElement(panel, "summary", HTMLElement).focus();
    }
  });
}

/**
 * Show on each panel's button how many of the panel's fields are set.
 *
 * @param {HTMLFormElement} form
 */
function showPanelCounts(form) {
  /** @param {HTMLInputElement} field */
  const isSet = (field) => (field.type === "checkbox" ? field.checked : field.value !== "");
  for (const panel of form.querySelectorAll(".panel")) {
    const count = [...panel.querySelectorAll("input")].filter(isSet).length;
    findElement(panel, "summary .count", HTMLElement).textContent = count ? ` (${count})` : "";
  }
}

/**
 * Give a leaderboard its controls.
 *
 * @param {HTMLElement} board
 */
function makeBoard(board) {
  const key = required(board.dataset.key);
  const file = required(board.dataset.file);
  const form = findElement(board, "form", HTMLFormElement);
  const table = findElement(board, "table", HTMLTableElement);
  const clearButton = findElement(form, ".clear", HTMLButtonElement);
  const output = findElement(form, "output", HTMLOutputElement);
  const records = readRecords(board);
  const names = new Set(namedFields(form).map((field) => field.name));
  const parameters = [...names, "sort"].map((name) => parameterName(key, name));

  keepFormInAddress(form, key, (filters) => {
    showColumns(table, records, findElements(form, "[name=show]:checked", HTMLInputElement));
    let shownCount = 0;
    for (const [row, record] of records) {
      row.hidden = !passesFilters(record, filters);
      if (!row.hidden) shownCount += 1;
    }
    const isNarrowed = shownCount < records.size;
    output.value = isNarrowed ? `${shownCount} of ${records.size}` : "";
    showPanelCounts(form);
    fadePoints(records);

    const address = new URLSearchParams(location.search);
    clearButton.hidden = !parameters.some((name) => address.has(name));
    const fold = board.closest("details");
    if (fold && !clearButton.hidden) fold.open = true;
  });
  makeSortable(table, key);
  makePanelsClose(form);

  clearButton.addEventListener("click", () => {
    changeAddress(Object.fromEntries(parameters.map((name) => [name, []])));
    findElement(form, "[name=q]", HTMLInputElement).focus();
  });
  for (const button of findElements(form, "[data-format]", HTMLButtonElement)) {
    button.addEventListener("click", () => {
      const shownFields = new FormData(form).getAll("show");
      const [firstRecord] = records.values();
      const fields = Object.keys(firstRecord).filter(
        (field) => !SLICE_FIELD.test(field) || shownFields.includes(field),
      );
      const rows = recordsOnScreen(table, records, fields);
      if (button.dataset.format === "csv") {
        saveFile(`${file}.csv`, "text/csv", csvText(fields, rows));
      } else {
        saveFile(`${file}.json`, "application/json", `${JSON.stringify({ rows }, null, 2)}\n`);
      }
    });
  }
}
