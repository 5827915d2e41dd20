// Keeps what the reader has chosen in the page's address, so that a reload, "Back" and a pasted
// link all give the same view. A control only changes the address, and the page follows it.

/** @typedef {(parameters: URLSearchParams) => void} AddressFollower */
/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} FormField */

/**
 * The functions that make a part of the page match the address.
 *
 * @type {AddressFollower[]}
 */
const addressFollowers = [];
/**
 * The parameter that the reader is typing in. Its later keystrokes add no entry to the history.
 *
 * @type {string | null}
 */
let parameterBeingTyped = null;

/**
 * Return a new element with the given properties and children.
 *
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function createElement(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/**
 * Return the elements that match a selector and are of a class, such as HTMLInputElement.
 *
 * @template {Element} Found
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => Found} elementClass
 * @returns {Found[]}
 */
function findElements(parent, selector, elementClass) {
  const found = [];
  for (const element of parent.querySelectorAll(selector)) {
    if (element instanceof elementClass) found.push(element);
  }
  return found;
}

/**
 * Return the first element that matches a selector. It must exist, and be of the given class.
 *
 * @template {Element} Found
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => Found} elementClass
 * @returns {Found}
 */
function findElement(parent, selector, elementClass) {
  const element = parent.querySelector(selector);
  if (element instanceof elementClass) return element;
  throw new Error(`The page has no ${elementClass.name} at "${selector}".`);
}

/**
 * Return a value that the page's HTML always provides, such as a table's head.
 *
 * @template Value
 * @param {Value | null | undefined} value
 * @returns {Value}
 */
function required(value) {
  if (value === null || value === undefined) {
    throw new Error("The page lacks something that its script needs.");
  }
  return value;
}

/**
 * Return the name of a parameter. `key` tells apart the parts of a page, and may be empty.
 *
 * @param {string} key
 * @param {string} name
 */
function parameterName(key, name) {
  return key ? `${key}.${name}` : name;
}

/**
 * Call a function with the address's parameters, now and whenever they change.
 *
 * @param {AddressFollower} follower
 */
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

/**
 * Give parameters new lists of values, by name. An empty list removes one.
 *
 * @param {Record<string, string[]>} valuesByName
 * @param {{ isTyping?: boolean }} [options]
 */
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

/**
 * Return whether an element is one in which the reader types or chooses a value.
 *
 * @param {EventTarget | null} element
 * @returns {element is FormField}
 */
function isFormField(element) {
  return (
    element instanceof HTMLInputElement ||
    element instanceof HTMLSelectElement ||
    element instanceof HTMLTextAreaElement
  );
}

/**
 * Return the fields of a form that have a name.
 *
 * @param {HTMLFormElement} form
 * @returns {FormField[]}
 */
function namedFields(form) {
  const fields = [...form.elements].filter(isFormField);
  return fields.filter((field) => field.name);
}

/**
 * Return the texts that a form has under a name.
 *
 * @param {FormData} formData
 * @param {string} name
 * @returns {string[]}
 */
function formTexts(formData, name) {
  return formData.getAll(name).filter((value) => typeof value === "string");
}

/**
 * Keep a form's fields in the address, and call `onChange` with their values whenever it moves.
 *
 * @param {HTMLFormElement} form
 * @param {string} key
 * @param {(values: FormData) => void} onChange
 */
function keepFormInAddress(form, key, onChange) {
  const fields = namedFields(form);

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    if (!isFormField(target)) return;
    const values = formTexts(new FormData(form), target.name).filter((value) => value !== "");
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

/**
 * Set a field of a form to the values that the address has for it.
 *
 * @param {FormField} field
 * @param {string[]} values
 */
function showValues(field, values) {
  const [value = ""] = values;
  if (field instanceof HTMLInputElement && field.type === "checkbox") {
    field.checked = values.includes(field.value);
  } else if (field.value !== value) {
    field.value = value;
    // An old link may name a choice that the menu no longer has.
    if (field instanceof HTMLSelectElement && field.selectedIndex === -1) field.value = "";
  }
}

window.addEventListener("popstate", () => {
  parameterBeingTyped = null;
  tellAddressFollowers();
});
