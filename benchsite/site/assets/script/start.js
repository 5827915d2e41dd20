// Starts the other parts of the script on the elements that this page has.

document.querySelectorAll(".board").forEach(makeBoard);
document.querySelectorAll("table.sortable:not(.board table)").forEach((table, index) => {
  makeSortable(table, `table${index + 1}`);
});
document.querySelectorAll("figure.choosable").forEach(makeChoosable);
document.querySelectorAll("form.filter").forEach(makeFilter);
keepHeadingsInView();
openFoldAtAnchor();
window.addEventListener("hashchange", openFoldAtAnchor);
