// Lets the reader choose a chart's lines. The address has their names, as "line=a&line=b".

/** With more lines than this, their bands would hide each other. Only a highlighted one has one. */
const MAX_LINES_WITH_BANDS = 3;
const LINE_PARAMETER = "line";

/**
 * Put a check box in a legend's entry, and return the box.
 *
 * @param {HTMLElement} entry
 */
function addCheckBox(entry) {
  const box = createElement("input", { type: "checkbox", value: entry.dataset.choice });
  entry.append(createElement("label", {}, box, ...entry.childNodes));
  entry.hidden = false;
  return box;
}

/**
 * Return a function that stretches a chart's vertical axis over the lines that are shown.
 *
 * Heights are percentages from the top of the plot as it was built, with room for every line.
 *
 * @param {HTMLElement} chart
 * @returns {() => void}
 */
function makeZoom(chart) {
  const paths = findElement(chart, "svg[preserveAspectRatio]", SVGSVGElement);
  /** @type {Map<Element, number>} */
  const heights = new Map();
  for (const element of chart.querySelectorAll(".y-tick, [data-series] > svg")) {
    heights.set(element, parseFloat(element.getAttribute("y") ?? ""));
  }
  const ticks = [...chart.querySelectorAll(".y-tick")];
  const tickHeights = ticks.map((tick) => required(heights.get(tick)));

  return () => {
    const shownLines = findElements(paths, "[data-extent]:not(.off)", SVGElement);
    const extentTexts = shownLines.flatMap((line) => required(line.dataset.extent).split(" "));
    const extents = extentTexts.map(parseFloat);
    if (extents.length === 0) return;
    // The axis starts and ends at a tick.
    const top = Math.max(0, ...tickHeights.filter((height) => height <= Math.min(...extents)));
    const bottom = Math.min(100, ...tickHeights.filter((height) => height >= Math.max(...extents)));
    if (top === bottom) return;

    paths.setAttribute("viewBox", `0 ${top * 10} 1000 ${(bottom - top) * 10}`);
    for (const [element, height] of heights) {
      element.setAttribute("y", `${(100 * (height - top)) / (bottom - top)}%`);
    }
    ticks.forEach((tick, index) => {
      tick.classList.toggle("off", tickHeights[index] < top || tickHeights[index] > bottom);
    });
  };
}

/**
 * Give a chart a check box for each line, and highlight the line whose entry is pointed at.
 *
 * @param {HTMLElement} chart
 */
function makeChoosable(chart) {
  const entries = findElements(chart, "[data-choice]", HTMLElement);
  const allNames = entries.map((entry) => required(entry.dataset.choice));
  const namesAtFirst = allNames.filter((_, index) => !entries[index].hidden);
  const boxes = entries.map(addCheckBox);
  const zoom = makeZoom(chart);
  /** @param {number} index */
  const partsOf = (index) => chart.querySelectorAll(`[data-series="${index}"]`);

  /** @param {string[]} names */
  function choose(names) {
    const isAsAtFirst = JSON.stringify(names) === JSON.stringify(namesAtFirst);
    // An empty value tells a choice of no line from no choice.
    const values = names.length ? names : [""];
    changeAddress({ [LINE_PARAMETER]: isAsAtFirst ? [] : values });
  }

  /**
   * @param {number} index
   * @param {boolean} isHighlighted
   */
  function highlight(index, isHighlighted) {
    chart.classList.toggle("has-highlight", isHighlighted && boxes[index].checked);
    partsOf(index).forEach((part) => part.classList.toggle("highlighted", isHighlighted));
  }

  entries.forEach((entry, index) => {
    entry.addEventListener("input", () => {
      choose(boxes.filter((box) => box.checked).map((box) => box.value));
      highlight(index, false);
    });
    for (const element of [entry, ...partsOf(index)]) {
      element.addEventListener("mouseenter", () => highlight(index, true));
      element.addEventListener("mouseleave", () => highlight(index, false));
    }
  });

  const shortcuts = createElement("p", { className: "shortcuts" }, "Show");
  for (const [title, names] of Object.entries({ All: allNames, None: [] })) {
    const onclick = () => choose(names);
    shortcuts.append(createElement("button", { type: "button", onclick }, title));
  }
  chart.append(shortcuts);

  followAddress((parameters) => {
    const hasChoice = parameters.has(LINE_PARAMETER);
    const names = hasChoice ? parameters.getAll(LINE_PARAMETER) : namesAtFirst;
    boxes.forEach((box, index) => {
      box.checked = names.includes(box.value);
      partsOf(index).forEach((part) => part.classList.toggle("off", !box.checked));
    });
    chart.classList.toggle("crowded", names.length > MAX_LINES_WITH_BANDS);
    zoom();
  });
}
