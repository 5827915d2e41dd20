// Sorts tables, and keeps their headings in view. The address has the order, as "sort=-score".

/**
 * Return the name by which the address refers to a column.
 *
 * @param {HTMLTableCellElement} heading
 */
function columnName(heading) {
  return heading.dataset.name ?? heading.textContent.trim().toLowerCase().replace(/\s+/g, "-");
}

/**
 * Let the reader sort a table by any column. `key` tells it from the page's other tables.
 *
 * @param {HTMLTableElement} table
 * @param {string} key
 */
function makeSortable(table, key) {
  const parameter = parameterName(key, "sort");
  // Every sort starts from the original order, so that ties always come out the same way.
  const originalRows = [...table.tBodies[0].rows];
  const head = required(table.tHead);

  head.addEventListener("click", ({ target }) => {
    if (!(target instanceof Element)) return;
    const heading = target.closest("button.sort")?.closest("th");
    if (!heading) return;
    const sign = shouldSortDescending(heading) ? "-" : "";
    changeAddress({ [parameter]: [sign + columnName(heading)] });
  });

  followAddress((parameters) => {
    const order = parameters.get(parameter) ?? "";
    const isDescending = order.startsWith("-");
    const headings = [...head.rows[0].cells];
    const sortedName = isDescending ? order.slice(1) : order;
    const sortedHeading = headings.find((heading) => columnName(heading) === sortedName);
    for (const heading of headings) {
      heading.removeAttribute("aria-sort");
      if (!heading.querySelector("button.sort")) addSortButton(heading);
    }

    let rows = originalRows;
    if (sortedHeading) {
      sortedHeading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
      rows = sortRows(originalRows, sortedHeading.cellIndex, isDescending);
    }
    if (rows.some((row, index) => row.sectionRowIndex !== index)) {
      table.tBodies[0].append(...rows);
    }
  });
}

/**
 * Turn a heading's text into a button. A link stays, with the button beside it.
 *
 * @param {HTMLTableCellElement} heading
 */
function addSortButton(heading) {
  const button = createElement("button", { type: "button", className: "sort" });
  if (heading.querySelector("a")) {
    button.setAttribute("aria-label", `Sort by ${heading.textContent}`);
  } else {
    button.append(...heading.childNodes);
  }
  heading.append(button);
}

/**
 * Return whether a click should sort downwards. The best come first, and each click reverses.
 *
 * @param {HTMLTableCellElement} heading
 */
function shouldSortDescending(heading) {
  const currentOrder = heading.getAttribute("aria-sort");
  if (currentOrder) {
    return currentOrder === "ascending";
  }
  return heading.classList.contains("n") && !("lowestFirst" in heading.dataset);
}

/**
 * Return the rows, sorted by a column: by its cells' `data-sort` numbers, or else by their text.
 *
 * @param {HTMLTableRowElement[]} rows
 * @param {number} columnIndex
 * @param {boolean} descending
 */
function sortRows(rows, columnIndex, descending) {
  const isNumeric = rows.some((row) => "sort" in row.cells[columnIndex].dataset);
  const direction = descending ? -1 : 1;

  /**
   * @param {HTMLTableRowElement} firstRow
   * @param {HTMLTableRowElement} secondRow
   */
  function compareRows(firstRow, secondRow) {
    const firstCell = firstRow.cells[columnIndex];
    const secondCell = secondRow.cells[columnIndex];
    if (!isNumeric) {
      const firstText = firstCell.textContent.trim();
      const secondText = secondCell.textContent.trim();
      return direction * firstText.localeCompare(secondText, undefined, { numeric: true });
    }
    const first = parseFloat(firstCell.dataset.sort ?? "");
    const second = parseFloat(secondCell.dataset.sort ?? "");
    // A cell without a number goes last, whichever way the others are sorted.
    if (Number.isNaN(first) && Number.isNaN(second)) return 0;
    if (Number.isNaN(first)) return 1;
    if (Number.isNaN(second)) return -1;
    return direction * (first - second);
  }

  return [...rows].sort(compareRows);
}

/**
 * Keep each table's headings at the top of the window while its rows pass below them.
 *
 * The style sheet does that by itself for a table that fits its box. In a box that scrolls
 * sideways, the headings stick to the box and not to the window, so they have to be moved down it.
 */
function keepHeadingsInView() {
  const tables = findElements(document, ".scroll > table", HTMLTableElement);

  function update() {
    // All is measured before anything is changed, so that the page is laid out only once.
    const measured = tables.map((table) => ({
      table,
      fits: table.offsetWidth <= required(table.parentElement).offsetWidth,
      box: table.getBoundingClientRect(),
    }));
    for (const { table, fits, box } of measured) {
      const isPassing = !fits && box.top < 0 && box.bottom > 0;
      required(table.parentElement).classList.toggle("fits", fits);
      table.tHead?.style.setProperty("--heading-offset", isPassing ? `${-box.top}px` : "0");
    }
  }

  const observer = new ResizeObserver(() => requestAnimationFrame(update));
  for (const table of tables) {
    observer.observe(table);
    observer.observe(required(table.parentElement));
  }
  window.addEventListener("scroll", update, { passive: true });
}
