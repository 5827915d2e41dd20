// Sorting and filtering. Every page can be read without it.
"use strict";

const MOST_ELSEWHERE = 100;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function makeSortable(table) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const rows = [...table.tBodies[0].rows];
    const numeric = rows.some((row) => "sort" in row.cells[column].dataset);
    const key = (row) => {
      const cell = row.cells[column];
      return numeric ? parseFloat(cell.dataset.sort) : cell.textContent.trim();
    };
    // A heading that is a link keeps it, and gets a button beside it.
    const button = element("button", { type: "button", className: "sort" });
    if (heading.querySelector("a")) button.setAttribute("aria-label", `Sort by ${heading.textContent}`);
    else button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const was = heading.getAttribute("aria-sort");
      const descending = was ? was === "ascending" : heading.classList.contains("n");
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
      const sorted = [...rows].sort((first, second) => {
        const [a, b] = [key(first), key(second)];
        // What is unknown goes last, whichever way the rest is sorted.
        if (Number.isNaN(a) || Number.isNaN(b)) return Number.isNaN(a) - Number.isNaN(b);
        const order = numeric ? a - b : a.localeCompare(b, undefined, { numeric: true });
        return descending ? -order : order;
      });
      table.tBodies[0].append(...sorted);
    });
  });
}

function makeFilter(form) {
  const cardText = (card) =>
    [...card.querySelectorAll(":scope > header strong, :not(details) > .quote pre")].map((part) => part.textContent).join("\n");
  const entries = [
    ...[...document.querySelectorAll(".card[data-status]")].map((node) => ({ node, facets: node.dataset, read: cardText })),
    ...[...document.querySelectorAll(".chips li")].map((node) => ({
      node,
      facets: node.closest(".chips").dataset,
      read: (chip) => chip.textContent,
    })),
  ];
  const here = new Set(entries.map((entry) => entry.node.id));
  const elsewhere = element("p", { className: "elsewhere", hidden: true });
  form.after(elsewhere);
  let indexAsked = false;

  function apply() {
    const { status, group, text } = Object.fromEntries(new FormData(form));
    const words = text.trim().toLowerCase();
    const active = Boolean(status || group || words);
    const fits = (facets, read) =>
      (!status || facets.status.split(" ").includes(status)) &&
      (!group || facets.group === group) &&
      (!words || read().toLowerCase().includes(words));
    let shown = 0;
    for (const { node, facets, read } of entries) {
      node.hidden = !fits(facets, () => read(node));
      shown += !node.hidden;
    }
    for (const chips of document.querySelectorAll(".chips")) chips.hidden = !chips.querySelector("li:not([hidden])");

    if (active && form.dataset.index && !indexAsked) {
      indexAsked = true;
      document.head.append(element("script", { src: form.dataset.index, onload: apply }));
    }
    const others = (active ? (window.benchsiteItems ?? []) : []).filter(
      ([id, href, facets, body]) => !here.has(href.split("#")[1]) && fits(facets, () => `${id}\n${body}`),
    );
    const links = others.slice(0, MOST_ELSEWHERE).flatMap(([id, href]) => [element("a", { href }, id), " "]);
    const more = others.length > MOST_ELSEWHERE ? `and ${others.length - MOST_ELSEWHERE} more` : "";
    elsewhere.replaceChildren(`${others.length} on other pages: `, ...links, more);
    elsewhere.hidden = !others.length;
    const scope = form.dataset.index ? " on this page" : "";
    form.querySelector("output").value = active ? `${shown} of ${entries.length}${scope}` : "";
  }

  form.addEventListener("input", apply);
  form.addEventListener("submit", (event) => event.preventDefault());
  // A browser restores the fields on going back, and does so after this script has run.
  window.addEventListener("pageshow", () => setTimeout(apply));
  form.hidden = false;
}

document.querySelectorAll("table.sortable").forEach(makeSortable);
document.querySelectorAll("form.filter").forEach(makeFilter);
