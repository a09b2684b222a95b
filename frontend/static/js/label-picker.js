/** The buttons with which a player chooses a label. */

import { colourOf } from "./board.js";
import { byId, element } from "./dom.js";

/** @typedef {{labels: string[], former_labels: Record<string, string>}} LabelNames */

const NUMBER_KEYS = 9;

export class LabelPicker {
  /** @type {HTMLInputElement[]} */ radios = [];
  #root = byId("labels");

  /** @param {() => void} changed Called when the player chooses another label. */
  constructor(changed) {
    this.#root.addEventListener("change", changed);
    this.offer({ labels: JSON.parse(byId("label-names").textContent ?? "[]"), former_labels: {} });
  }

  get labels() {
    return this.radios.map((radio) => radio.value);
  }

  /** It is empty in a task without labels. */
  get chosen() {
    return this.radios.find((radio) => radio.checked)?.value ?? "";
  }

  /**
   * Show these labels. The chosen one stays chosen, even if it was renamed or merged.
   * @param {LabelNames} names
   * @returns {boolean} Whether they differ from those that were shown.
   */
  offer({ labels, former_labels }) {
    if (JSON.stringify(labels) === JSON.stringify(this.labels)) return false;
    const chosen = Math.max(labels.indexOf(this.chosen), labels.indexOf(former_labels[this.chosen]), 0);
    const hadFocus = this.#root.contains(document.activeElement);
    this.radios = labels.map((value, index) =>
      Object.assign(element("input", ""), { type: "radio", name: "label", value, checked: index === chosen }),
    );
    this.#root.replaceChildren(...this.radios.map(drawButton));
    this.#root.hidden = !labels.length;
    if (hadFocus) this.radios[chosen].focus();
    return true;
  }
}

/**
 * @param {HTMLInputElement} radio
 * @param {number} index
 */
function drawButton(radio, index) {
  const key = Object.assign(element("kbd", "", String(index + 1)), { ariaHidden: "true" });
  const button = element("label", "", radio, index < NUMBER_KEYS ? key : "", element("bdi", "", radio.value));
  button.dataset.colour = colourOf(index);
  return button;
}
