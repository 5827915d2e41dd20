/** Open the folded leaderboard below the heading that the address points to. */
function openFoldAtAnchor() {
  const next = document.getElementById(location.hash.slice(1))?.nextElementSibling;
  if (next?.matches("details")) next.open = true;
}
