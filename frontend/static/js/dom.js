/** Small DOM functions. Strings are always inserted as text, never as HTML. */

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}`);
  return found;
}

/**
 * @param {string} id
 * @returns {HTMLDialogElement}
 */
export function dialog(id) {
  return /** @type {HTMLDialogElement} */ (byId(id));
}

/** @param {string} text What a screen reader should say now. */
export function announce(text) {
  byId("announcer").textContent = text;
}

/** @param {string} text A message that shows briefly at the top of the game. */
export function toast(text) {
  const banner = element("p", "banner", text);
  byId("game").append(banner);
  announce(text);
  setTimeout(() => banner.remove(), 2500);
}

/**
 * Show the elements whose `data-screen` lists this name, and hide the others.
 * @param {string} name
 */
export function showScreen(name) {
  for (const section of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-screen]"))) {
    section.hidden = !section.dataset.screen?.split(" ").includes(name);
  }
  scrollTo(0, 0);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}
