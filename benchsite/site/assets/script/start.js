// Starts the other parts of the script on the elements that this page has.

findElements(document, ".board", HTMLElement).forEach(makeBoard);
findElements(document, "table.sortable:not(.board table)", HTMLTableElement).forEach(
  (table, index) => makeSortable(table, `table${index + 1}`),
);
findElements(document, "figure.choosable", HTMLElement).forEach(makeChoosable);
findElements(document, "form.filter", HTMLFormElement).forEach(makeFilter);
keepHeadingsInView();
scrollToFirstMarks(document);
// A filter may have just moved the anchor's element, by hiding others above it.
showAnchor();
window.addEventListener("hashchange", () => showAnchor());
