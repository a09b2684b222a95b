/** A websocket that comes back by itself. */

const PING_MS = 10_000;
const ANSWER_MS = 8_000;
const LONGEST_RETRY_MS = 4_000;
const NOT_ADMITTED = 4403;

/**
 * @typedef {object} Listener
 * @property {() => void} opened
 * @property {(message: any) => void} received
 * @property {() => void} lost
 * @property {() => void} refused
 */

export class Connection {
  /** @type {WebSocket | null} */ #socket = null;
  #url;
  #listener;
  #failures = 0;
  #retry = 0;
  #deadline = 0;
  #quiet = 0;
  #refused = false;

  /**
   * @param {string} path
   * @param {Listener} listener
   */
  constructor(path, listener) {
    this.#url = `${location.protocol === "https:" ? "wss" : "ws"}://${location.host}${path}`;
    this.#listener = listener;
    this.#open();
    // A phone that wakes may hold a socket that died while it slept.
    const check = () => (this.#socket ? this.send({ type: "ping" }) : this.#open());
    addEventListener("online", check);
    document.addEventListener("visibilitychange", () => document.hidden || check());
  }

  /**
   * Dropped while there is no socket; the listener says again what it must once one opens.
   * @param {object} message
   */
  send(message) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return;
    this.#socket.send(JSON.stringify(message));
    this.#expectAnswer();
  }

  #open() {
    if (this.#refused) return;
    clearTimeout(this.#retry);
    const socket = (this.#socket = new WebSocket(this.#url));
    this.#expectAnswer();
    socket.onopen = () => {
      this.#heard();
      this.#listener.opened();
    };
    socket.onmessage = (event) => {
      this.#heard();
      this.#failures = 0;
      this.#listener.received(JSON.parse(event.data));
    };
    socket.onclose = (event) => {
      this.#refused = event.code === NOT_ADMITTED;
      this.#drop();
    };
  }

  #expectAnswer() {
    this.#deadline ||= setTimeout(() => this.#drop(), ANSWER_MS);
  }

  #heard() {
    clearTimeout(this.#deadline);
    this.#deadline = 0;
    // Each message is the seat's whole view, so only a silence needs a ping.
    clearTimeout(this.#quiet);
    this.#quiet = setTimeout(() => this.send({ type: "ping" }), PING_MS);
  }

  #drop() {
    this.#heard();
    if (this.#socket) {
      this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
      this.#socket = null;
    }
    if (this.#refused) return this.#listener.refused();
    this.#listener.lost();
    // Spread out, so that a restarted server is not met by everyone at once.
    const pause = Math.min(LONGEST_RETRY_MS, 250 * 2 ** this.#failures++) * (0.5 + Math.random() / 2);
    this.#retry = setTimeout(() => this.#open(), pause);
  }
}
