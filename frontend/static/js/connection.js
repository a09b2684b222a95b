/** A websocket that reconnects automatically. */

const PING_MS = 10_000;
const ANSWER_MS = 8_000;
const LONGEST_RETRY_MS = 4_000;
const NOT_ADMITTED = 4403;
const NO_STORAGE = 4507;

/**
 * @typedef {object} Listener
 * @property {() => void} opened
 * @property {(message: any) => void} received
 * @property {() => void} lost
 * @property {() => void} outOfSpace The site could not store the last request. The connection is lost too.
 * @property {() => void} refused
 */

export class Connection {
  /** @type {WebSocket | null} */ #socket = null;
  #url;
  #listener;
  #failures = 0;
  #retryTimer = 0;
  #answerTimer = 0;
  #pingTimer = 0;
  #refusals = 0;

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

  /** One refusal is tried again, because signing up in another tab replaces the cookie that opened the socket. */
  get #refused() {
    return this.#refusals > 1;
  }

  /**
   * A message sent while disconnected is dropped. The listener resends what it needs in `opened`.
   * @param {object} message
   */
  send(message) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return;
    this.#socket.send(JSON.stringify(message));
    this.#expectAnswer();
  }

  #open() {
    if (this.#refused) return;
    clearTimeout(this.#retryTimer);
    const socket = (this.#socket = new WebSocket(this.#url));
    this.#expectAnswer();
    socket.onopen = () => {
      this.#resetTimers();
      this.#listener.opened();
    };
    socket.onmessage = (event) => {
      this.#resetTimers();
      this.#failures = this.#refusals = 0;
      this.#listener.received(JSON.parse(event.data));
    };
    socket.onclose = (event) => {
      if (event.code === NOT_ADMITTED) this.#refusals += 1;
      if (event.code === NO_STORAGE) this.#listener.outOfSpace();
      this.#drop();
    };
  }

  #expectAnswer() {
    this.#answerTimer ||= setTimeout(() => this.#drop(), ANSWER_MS);
  }

  #resetTimers() {
    clearTimeout(this.#answerTimer);
    this.#answerTimer = 0;
    // Each message is the seat's whole view, so a ping is needed only after a silence.
    clearTimeout(this.#pingTimer);
    this.#pingTimer = setTimeout(() => this.send({ type: "ping" }), PING_MS);
  }

  #drop() {
    this.#resetTimers();
    if (this.#socket) {
      this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
      this.#socket = null;
    }
    if (this.#refused) return this.#listener.refused();
    this.#listener.lost();
    // Exponential backoff with jitter, so that clients do not all reconnect at once after a restart.
    const pause = Math.min(LONGEST_RETRY_MS, 250 * 2 ** this.#failures++) * (0.5 + Math.random() / 2);
    this.#retryTimer = setTimeout(() => this.#open(), pause);
  }
}
