// Small pieces of text that any page may need.

/** @typedef {Node | string} Content */

/**
 * Return a whole number with commas between its thousands.
 *
 * @param {number} number
 */
function formatNumber(number) {
  return String(number).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * Return a name that a user chose. Its writing direction does not spread to the text around it.
 *
 * @param {string} name
 */
function drawName(name) {
  return createElement("bdi", {}, name);
}

/**
 * @param {string} href
 * @param {...Content} contents
 */
function drawLink(href, ...contents) {
  return createElement("a", { href }, ...contents);
}

/**
 * Scroll each folded text in a part of the page to its first marked word.
 *
 * @param {ParentNode} parent
 */
function scrollToFirstMarks(parent) {
  for (const text of findElements(parent, "pre[tabindex]", HTMLElement)) {
    const mark = text.querySelector("mark");
    if (!mark) continue;
    const distance = mark.getBoundingClientRect().top - text.getBoundingClientRect().top;
    text.scrollTop += distance - text.clientHeight / 2;
  }
}
