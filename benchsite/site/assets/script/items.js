// Filters a run's items.
//
// An item is shown as a card, with its prompt and answers, or as a chip, with only its id. Its
// facets are its status and its group. If a run has several pages, the form's `data-index` names a
// script that sets `window.benchsiteItems` to the items of all of them.

const MAX_LINKS_TO_OTHER_PAGES = 100;

/** Return this page's items, each with its element, its facets, and a function for its text. */
function findItems() {
  const items = [];
  for (const card of document.querySelectorAll(".card[data-status]")) {
    items.push({ element: card, facets: card.dataset, getText: () => cardText(card) });
  }
  for (const chip of document.querySelectorAll(".chips li")) {
    const facets = chip.closest(".chips").dataset;
    items.push({ element: chip, facets, getText: () => chip.textContent });
  }
  return items;
}

/** Return the text that a search looks through: a card's id, prompt and answers, but no folds. */
function cardText(card) {
  const parts = card.querySelectorAll(":scope > header strong, :not(details) > .quote pre");
  return [...parts].map((part) => part.textContent).join("\n");
}

/** Return what the reader has chosen in the form. */
function readQuery(form) {
  const { status, group, text } = Object.fromEntries(new FormData(form));
  const searchText = text.trim().toLowerCase();
  return { status, group, searchText, isActive: Boolean(status || group || searchText) };
}

/** Return whether an item passes the filter. Its text is slow to get, so that is tested last. */
function matches(query, facets, getText) {
  // An item that was asked several times can have several statuses.
  if (query.status && !facets.status.split(" ").includes(query.status)) return false;
  if (query.group && facets.group !== query.group) return false;
  return !query.searchText || getText().toLowerCase().includes(query.searchText);
}

/** Hide this page's items that do not match, and return how many are still shown. */
function filterThisPage(items, query) {
  let shownCount = 0;
  for (const item of items) {
    item.element.hidden = !matches(query, item.facets, item.getText);
    if (!item.element.hidden) shownCount += 1;
  }
  for (const chipList of document.querySelectorAll(".chips")) {
    chipList.hidden = !chipList.querySelector("li:not([hidden])");
  }
  return shownCount;
}

/** Return the id and the link of each matching item that is on another of the run's pages. */
function matchesOnOtherPages(query, anchorsOnThisPage) {
  if (!query.isActive) return [];
  const results = [];
  for (const [id, href, facets, text] of window.benchsiteItems ?? []) {
    const anchor = href.split("#")[1];
    if (!anchorsOnThisPage.has(anchor) && matches(query, facets, () => `${id}\n${text}`)) {
      results.push({ id, href });
    }
  }
  return results;
}

/** Fill a paragraph with links to the matches on other pages, or hide it if there are none. */
function showOtherPageLinks(paragraph, results) {
  paragraph.replaceChildren(`${results.length} on other pages: `);
  for (const { id, href } of results.slice(0, MAX_LINKS_TO_OTHER_PAGES)) {
    paragraph.append(createElement("a", { href }, id), " ");
  }
  if (results.length > MAX_LINKS_TO_OTHER_PAGES) {
    paragraph.append(`and ${results.length - MAX_LINKS_TO_OTHER_PAGES} more`);
  }
  paragraph.hidden = results.length === 0;
}

/** Show the filter form, and make it filter the items as the reader types. */
function makeFilter(form) {
  const items = findItems();
  const anchorsOnThisPage = new Set(items.map((item) => item.element.id));
  const otherPageLinks = createElement("p", { className: "elsewhere", hidden: true });
  form.after(otherPageLinks);
  const indexUrl = form.dataset.index;
  let hasRequestedIndex = false;

  function applyFilter() {
    const query = readQuery(form);
    const shownCount = filterThisPage(items, query);
    // The index is large, so it is loaded only when the reader first filters.
    if (query.isActive && indexUrl && !hasRequestedIndex) {
      hasRequestedIndex = true;
      document.head.append(createElement("script", { src: indexUrl, onload: applyFilter }));
    }
    showOtherPageLinks(otherPageLinks, matchesOnOtherPages(query, anchorsOnThisPage));

    const scope = indexUrl ? " on this page" : "";
    const count = `${shownCount} of ${items.length}${scope}`;
    form.querySelector("output").value = query.isActive ? count : "";
  }

  keepFormInAddress(form, "", applyFilter);
}
