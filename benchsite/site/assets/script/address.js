// Keeps what the reader has chosen in the page's address, so that a reload, "Back" and a pasted
// link all give the same view. A control only changes the address, and the page follows it.

/** The functions that make a part of the page match the address. */
const addressFollowers = [];
/** The parameter that the reader is typing in. Its later keystrokes add no entry to the history. */
let parameterBeingTyped = null;

/** Return a new element with the given properties and children. */
function createElement(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/** Return the name of a parameter. `key` tells apart the parts of a page, and may be empty. */
function parameterName(key, name) {
  return key ? `${key}.${name}` : name;
}

/** Call a function with the address's parameters, now and whenever they change. */
function followAddress(follower) {
  addressFollowers.push(follower);
  follower(new URLSearchParams(location.search));
}

function tellAddressFollowers() {
  const parameters = new URLSearchParams(location.search);
  for (const follower of addressFollowers) {
    follower(parameters);
  }
}

/** Give parameters new lists of values, by name. An empty list removes one. */
function changeAddress(valuesByName, { isTyping = false } = {}) {
  const url = new URL(location.href);
  for (const [name, values] of Object.entries(valuesByName)) {
    url.searchParams.delete(name);
    for (const value of values) {
      url.searchParams.append(name, value);
    }
  }
  const [firstName] = Object.keys(valuesByName);
  if (isTyping && parameterBeingTyped === firstName) {
    history.replaceState(null, "", url);
  } else {
    history.pushState(null, "", url);
  }
  parameterBeingTyped = isTyping ? firstName : null;
  tellAddressFollowers();
}

/** Keep a form's fields in the address, and call `onChange` with their values whenever it moves. */
function keepFormInAddress(form, key, onChange) {
  const fields = [...form.elements].filter((field) => field.name);

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    const values = new FormData(form).getAll(target.name).filter((value) => value !== "");
    const isTyping = ["search", "number", "date"].includes(target.type);
    changeAddress({ [parameterName(key, target.name)]: values }, { isTyping });
  });
  followAddress((parameters) => {
    for (const field of fields) {
      showValues(field, parameters.getAll(parameterName(key, field.name)));
    }
    onChange(new FormData(form));
  });
  // Otherwise a browser could restore the fields by itself, to values that the address lacks.
  form.autocomplete = "off";
  form.hidden = false;
}

/** Set a field of a form to the values that the address has for it. */
function showValues(field, values) {
  const [value = ""] = values;
  if (field.type === "checkbox") {
    field.checked = values.includes(field.value);
  } else if (field.value !== value) {
    field.value = value;
    // An old link may name a choice that the menu no longer has.
    if (field.selectedIndex === -1) field.value = "";
  }
}

window.addEventListener("popstate", () => {
  parameterBeingTyped = null;
  tellAddressFollowers();
});
