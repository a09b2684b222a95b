/** Follows a drag from one tile to another, by finger or mouse. The board's CSS leaves vertical drags to scrolling. */

/**
 * @typedef {object} DragListener
 * @property {(token: number | null) => void} moved The tile that the drag has reached, or `null` off the board.
 * @property {() => void} released
 */

// Distances in pixels. A tap may wobble by less than the first, and a drag within one tile must cover the second.
const WOBBLE = 10;
const WITHIN_TILE = 20;
const OFF_BOARD = 48;

/**
 * The listener hears nothing if the press turns out to be a tap.
 * @param {PointerEvent} press
 * @param {HTMLElement[]} cells Each token's place on the page.
 * @param {number} first The token that was pressed.
 * @param {DragListener} listener
 */
export function followDrag(press, cells, first, listener) {
  if (press.button !== 0 || !press.isPrimary) return;
  const following = new AbortController();
  /** @type {number | null | undefined} It is undefined until the press has become a drag. */
  let reached;
  const enough = Math.max(WOBBLE, Math.min(WITHIN_TILE, cells[first].offsetWidth / 2)); // A tile may be narrow.

  /** @param {PointerEvent} event */
  function move({ clientX: x, clientY: y, pointerId }) {
    if (pointerId !== press.pointerId) return;
    if (!cells[first].isConnected) return following.abort();
    const token = nearest(cells, x, y);
    const [across, down] = [Math.abs(x - press.clientX), Math.abs(y - press.clientY)];
    const isDrag = reached !== undefined || (token === first ? across >= enough : Math.hypot(across, down) >= WOBBLE);
    if (isDrag && token !== reached) listener.moved((reached = token));
  }

  /** @param {PointerEvent} event */
  function release(event) {
    if (event.pointerId !== press.pointerId) return;
    move(event);
    if (reached !== undefined && !following.signal.aborted) listener.released();
    following.abort();
  }

  function cancel() {
    following.abort();
    if (reached !== undefined) listener.moved(null);
  }

  const { signal } = following;
  addEventListener("pointermove", move, { signal });
  addEventListener("pointerup", release, { signal });
  addEventListener("pointercancel", cancel, { signal }); // The browser has begun to scroll.
  addEventListener("keydown", ({ key }) => key === "Escape" && cancel(), { signal });
}

/**
 * A finger that overshoots the end of a line stays on that line, so vertical distance counts double.
 * @param {HTMLElement[]} cells
 * @param {number} x
 * @param {number} y
 */
function nearest(cells, x, y) {
  const distances = cells.map((cell) => {
    const { left, right, top, bottom } = cell.getBoundingClientRect();
    return Math.hypot(Math.max(left - x, 0, x - right), 2 * Math.max(top - y, 0, y - bottom));
  });
  const least = Math.min(...distances);
  return least <= OFF_BOARD ? distances.indexOf(least) : null;
}
