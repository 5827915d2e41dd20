// Starts the view that this page has.

findElements(document, "div#compare", HTMLElement).forEach(startCompareView);
findElements(document, "div#item", HTMLElement).forEach(startItemView);
