// Filters a run's items, and its list of failures.
//
// An item is shown as a card, with its prompt and answers, or else by its id alone. Its facets,
// such as its status and its group, are `data-` attributes of itself or of the list that it is in.
// If a run has several pages, the form's `data-index` names a script that lists all their items.

const MAX_LINKS_TO_OTHER_PAGES = 100;

/** @typedef {Record<string, string | undefined>} Facets One with several values has a line each. */
/** @typedef {[id: string, href: string, facets: Facets, text: string]} IndexRow */
/** @typedef {{choices: [string, string][], searchText: string, isActive: boolean}} ItemQuery */
/** @typedef {{element: HTMLElement, facets: Facets, getText: () => string}} FilteredItem */

/**
 * Return the items of all the run's pages, once their script has been loaded.
 *
 * @returns {IndexRow[]}
 */
function indexRows() {
  return Reflect.get(window, "benchsiteItems") ?? [];
}

/**
 * Return this page's items: its cards, and the ids that have no card.
 *
 * @returns {FilteredItem[]}
 */
function findItems() {
  const cards = findElements(document, ".card[data-status]", HTMLElement).map((card) => {
    return { element: card, facets: card.dataset, getText: () => cardText(card) };
  });
  const ids = findElements(document, ".chips li", HTMLElement).map((chip) => {
    const list = chip.closest(".chips");
    const facets = { ...(list instanceof HTMLElement ? list.dataset : {}), ...chip.dataset };
    return { element: chip, facets, getText: () => chip.textContent ?? "" };
  });
  return [...cards, ...ids];
}

/**
 * Return the entries of the list of failures that link to cards, with those cards' texts.
 *
 * @returns {FilteredItem[]}
 */
function findLinkedFailures() {
  /** @type {Map<string, string>} */
  let textByAnchor = new Map();
  return findElements(document, ".failures:not(.chips) li", HTMLElement).map((entry) => {
    const anchor = entry.querySelector("a")?.hash.slice(1) ?? "";
    const getText = () => {
      if (textByAnchor.size === 0) {
        textByAnchor = new Map(indexRows().map(([, href, , text]) => [href.split("#")[1], text]));
      }
      const card = document.getElementById(anchor);
      return `${entry.textContent}\n${card ? cardText(card) : (textByAnchor.get(anchor) ?? "")}`;
    };
    return { element: entry, facets: entry.dataset, getText };
  });
}

/**
 * Return the text that a search looks through: a card's id, prompt and answers.
 *
 * @param {Element} card
 */
function cardText(card) {
  const quotes = ":not(details:not(.searched)) > .quote pre";
  const parts = card.querySelectorAll(`:scope > header strong, ${quotes}`);
  return [...parts].map((part) => part.textContent).join("\n");
}

/**
 * Return what the reader has chosen in the form.
 *
 * @param {HTMLFormElement} form
 * @returns {ItemQuery}
 */
function readQuery(form) {
  const fields = namedFields(form).filter(({ value }) => value !== "");
  const searchText = fields.find(({ name }) => name === "text")?.value.trim().toLowerCase() ?? "";
  const menus = fields.filter(({ name }) => name !== "text");
  /** @type {[string, string][]} */
  const choices = menus.map(({ name, value }) => [name, value]);
  return { choices, searchText, isActive: choices.length > 0 || searchText !== "" };
}

/**
 * Return whether an item passes the filter. Its text is slow to get, so that is tested last.
 *
 * @param {ItemQuery} query
 * @param {Facets} facets
 * @param {() => string} getText
 */
function passesFilter({ choices, searchText }, facets, getText) {
  if (!choices.every(([name, value]) => facets[name]?.split("\n").includes(value))) return false;
  if (searchText === "") return true;
  const { reason, check, tool } = facets;
  return [reason, check, tool, getText()].some((text) => text?.toLowerCase().includes(searchText));
}

/**
 * Hide the items that do not pass, and return how many are still shown.
 *
 * @param {FilteredItem[]} items
 * @param {ItemQuery} query
 */
function hideOtherItems(items, query) {
  for (const { element, facets, getText } of items) {
    element.hidden = !passesFilter(query, facets, getText);
  }
  return items.filter(({ element }) => !element.hidden).length;
}

/**
 * Hide the lists that the filter has emptied, and bring the others' counts up to date.
 *
 * @param {ItemQuery} query
 */
function updateLists(query) {
  for (const list of findElements(document, ".chips, .failures", HTMLElement)) {
    const total = list.querySelectorAll("li").length;
    const shown = list.querySelectorAll("li:not([hidden])").length;
    list.hidden = shown === 0;
    const counts = shown < total ? [shown, total] : [total];
    list.querySelector(".count")?.replaceChildren(counts.map(formatNumber).join(" of "));
    if (query.isActive && list instanceof HTMLDetailsElement) list.open = true;
  }
}

/**
 * Fill a paragraph with links to the matching items on the run's other pages, or else hide it.
 *
 * @param {HTMLElement} paragraph
 * @param {ItemQuery} query
 */
function showOtherPageLinks(paragraph, query) {
  const rows = (query.isActive ? indexRows() : []).filter(([id, href, facets, text]) => {
    const isOnThisPage = document.getElementById(href.split("#")[1]) !== null;
    return !isOnThisPage && passesFilter(query, facets, () => `${id}\n${text}`);
  });
  paragraph.replaceChildren(`${formatNumber(rows.length)} on other pages: `);
  for (const [id, href] of rows.slice(0, MAX_LINKS_TO_OTHER_PAGES)) {
    paragraph.append(drawLink(href, drawName(id)), " ");
  }
  if (rows.length > MAX_LINKS_TO_OTHER_PAGES) {
    paragraph.append(`and ${formatNumber(rows.length - MAX_LINKS_TO_OTHER_PAGES)} more`);
  }
  paragraph.hidden = rows.length === 0;
}

/** Make the links to the run's other pages keep the filter, which is in the address. */
function keepFilterInLinks() {
  const selector = ".failures a, .elsewhere a, nav[aria-label*='of items'] a";
  for (const link of findElements(document, selector, HTMLAnchorElement)) {
    const isOnAnotherPage = link.pathname !== location.pathname;
    if (isOnAnotherPage && link.hash !== "") link.search = location.search;
  }
}

/**
 * Turn each id that has no card into a link to the item's own page.
 *
 * @param {string} itemPage That page's address, which lacks only the id.
 */
function linkIdsToItemPage(itemPage) {
  for (const chip of document.querySelectorAll(".chips li")) {
    const id = chip.textContent ?? "";
    chip.replaceChildren(drawLink(`${itemPage}&${new URLSearchParams({ id })}`, id));
  }
}

/**
 * Show the filter form, and make it filter the items as the reader types.
 *
 * @param {HTMLFormElement} form
 */
function makeFilter(form) {
  const { index: indexUrl, itemPage } = form.dataset;
  if (itemPage) linkIdsToItemPage(itemPage);
  const items = findItems();
  const linkedFailures = findLinkedFailures();
  const otherPageLinks = createElement("p", { className: "elsewhere", hidden: true });
  form.after(otherPageLinks);
  let hasRequestedIndex = false;

  function applyFilter() {
    const query = readQuery(form);
    const shownCount = hideOtherItems(items, query);
    hideOtherItems(linkedFailures, query);
    updateLists(query);
    // The index is large, so it is loaded only when the reader first filters.
    if (query.isActive && indexUrl && !hasRequestedIndex) {
      hasRequestedIndex = true;
      document.head.append(createElement("script", { src: indexUrl, onload: applyIndex }));
    }
    showOtherPageLinks(otherPageLinks, query);
    keepFilterInLinks();

    const scope = indexUrl ? " on this page" : "";
    const count = `${formatNumber(shownCount)} of ${formatNumber(items.length)}${scope}`;
    findElement(form, "output", HTMLOutputElement).value = query.isActive ? count : "";
  }

  function applyIndex() {
    applyFilter();
    // That may have moved the item that the address points to. A reader who is typing stays put.
    if (!form.contains(document.activeElement)) showAnchor();
  }

  keepFormInAddress(form, "", applyFilter);
}
