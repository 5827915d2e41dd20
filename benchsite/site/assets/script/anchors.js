// Shows the part of a page that the address points to, even if it is folded or was drawn late.

/**
 * Unfold an element and scroll to it. A heading's section is unfolded too.
 *
 * @param {Element | null} [chosen] Without this, the anchor in the address decides.
 */
function showAnchor(chosen = null) {
  const target = document.getElementById(location.hash.slice(1)) ?? chosen;
  if (!target) return;
  const next = target.nextElementSibling;
  if (target instanceof HTMLHeadingElement && next instanceof HTMLDetailsElement) next.open = true;
  for (let fold = target.closest("details"); fold; fold = outerFold(fold)) {
    fold.open = true;
  }
  target.scrollIntoView();
  if (target === chosen) focusOn(target);
}

/** @param {Element} element */
function outerFold(element) {
  return element.parentElement?.closest("details") ?? null;
}

/**
 * Move the keyboard's focus to a link, or to the summary of a fold.
 *
 * @param {Element} element
 */
function focusOn(element) {
  const control = element.querySelector(":scope > summary") ?? element;
  if (control instanceof HTMLElement) control.focus();
}
