// Sorts tables, and keeps their headings in view. The address has the order, as "sort=-score".

/** Return the name by which the address refers to a column. */
function columnName(heading) {
  return heading.dataset.name ?? heading.textContent.trim().toLowerCase().replace(/\s+/g, "-");
}

/** Let the reader sort a table by any column. `key` tells it from the page's other tables. */
function makeSortable(table, key) {
  const parameter = parameterName(key, "sort");
  // Every sort starts from the original order, so that ties always come out the same way.
  const originalRows = [...table.tBodies[0].rows];

  table.tHead.addEventListener("click", ({ target }) => {
    const heading = target.closest("button.sort")?.closest("th");
    if (!heading) return;
    const sign = shouldSortDescending(heading) ? "-" : "";
    changeAddress({ [parameter]: [sign + columnName(heading)] });
  });

  followAddress((parameters) => {
    const order = parameters.get(parameter) ?? "";
    const isDescending = order.startsWith("-");
    const headings = [...table.tHead.rows[0].cells];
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

/** Turn a heading's text into a button. A link stays, with the button beside it. */
function addSortButton(heading) {
  const button = createElement("button", { type: "button", className: "sort" });
  if (heading.querySelector("a")) {
    button.setAttribute("aria-label", `Sort by ${heading.textContent}`);
  } else {
    button.append(...heading.childNodes);
  }
  heading.append(button);
}

/** Return whether a click should sort downwards. The best come first, and each click reverses. */
function shouldSortDescending(heading) {
  const currentOrder = heading.getAttribute("aria-sort");
  if (currentOrder) {
    return currentOrder === "ascending";
  }
  return heading.classList.contains("n") && !("lowestFirst" in heading.dataset);
}

/** Return the rows, sorted by a column: by its cells' `data-sort` numbers, or else by their text. */
function sortRows(rows, columnIndex, descending) {
  const isNumeric = rows.some((row) => "sort" in row.cells[columnIndex].dataset);
  const direction = descending ? -1 : 1;

  function compareRows(firstRow, secondRow) {
    const firstCell = firstRow.cells[columnIndex];
    const secondCell = secondRow.cells[columnIndex];
    if (!isNumeric) {
      const firstText = firstCell.textContent.trim();
      const secondText = secondCell.textContent.trim();
      return direction * firstText.localeCompare(secondText, undefined, { numeric: true });
    }
    const first = parseFloat(firstCell.dataset.sort);
    const second = parseFloat(secondCell.dataset.sort);
    // A cell without a number goes last, whichever way the others are sorted.
    if (Number.isNaN(first) && Number.isNaN(second)) return 0;
    if (Number.isNaN(first)) return 1;
    if (Number.isNaN(second)) return -1;
    return direction * (first - second);
  }

  return [...rows].sort(compareRows);
}

/**
 * Mark each table's box while the table fits inside it.
 *
 * A box that scrolls sideways has to scroll downwards too, or its headings could not stay in view.
 * One whose table fits can grow to its full height, and keep its headings at the top of the window.
 */
function markTablesThatFit() {
  const observer = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      const box = target.closest(".scroll");
      const fits = box.querySelector("table").offsetWidth <= box.offsetWidth;
      requestAnimationFrame(() => box.classList.toggle("fits", fits));
    }
  });
  for (const table of document.querySelectorAll(".scroll > table")) {
    observer.observe(table);
    observer.observe(table.parentElement);
  }
}
