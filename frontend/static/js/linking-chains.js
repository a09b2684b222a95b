/** A passage's replies, and the chains that they make. It does not touch the DOM. */

/** @typedef {{id: string, start: number, end: number, words: string}} Mention Its place counts the passage's tokens. */
/** @typedef {{words: string, entity: string, mentions: number}} Earlier A mention in an earlier passage. */
/**
 * @typedef {object} Passage
 * @property {string[]} tokens
 * @property {Mention[]} mentions In reading order.
 * @property {string[]} asked
 * @property {Record<string, string>} answers By id: an earlier mention's id, "new", "nothing" or "not-a-phrase".
 * @property {Record<string, Earlier>} earlier
 * @property {Record<string, string[]>} offers By id, the entities of earlier passages to offer.
 * @property {string} search The address for finding others, if there are any.
 */
/** @typedef {{id: string, words: string, number?: number}} Offer */

const SHORTEST_NAME = 5; // Most pronouns are shorter.

/** @param {string | undefined} reply */
export const isLink = (reply) => /^\d/.test(reply ?? "");

export class Chains {
  /** @param {Passage} passage */
  constructor(passage) {
    this.passage = passage;
    this.byId = new Map(passage.mentions.map((mention) => [mention.id, mention]));
  }

  /**
   * The first mention of this one's chain, or the entity of an earlier passage that it belongs to.
   * @param {string} id
   * @returns {string}
   */
  rootOf(id) {
    const { answers, earlier } = this.passage;
    return isLink(answers[id]) ? this.rootOf(answers[id]) : (earlier[id]?.entity ?? id);
  }

  /** Each chain's number, by its root. Chains are numbered as they are formed, so a new link changes no number. */
  numbers() {
    const linked = this.passage.mentions.filter(({ id }) => isLink(this.passage.answers[id]));
    return new Map([...new Set(linked.map(({ id }) => this.rootOf(id)))].map((root, index) => [root, index + 1]));
  }

  /** @param {Mention} mention */
  candidatesFor(mention) {
    const { mentions, answers } = this.passage;
    return mentions.slice(0, mentions.indexOf(mention)).filter(({ id }) => isLink(answers[id]) || (answers[id] ?? "new") === "new");
  }

  /**
   * The chains of this passage, the latest first, and then some entities of earlier passages.
   * @param {Mention} mention
   * @returns {Offer[]}
   */
  offersFor(mention) {
    const [numbers, candidates] = [this.numbers(), this.candidatesFor(mention)];
    /** @type {Map<string, Offer>} */ const offers = new Map();
    for (const id of [...candidates.map((each) => each.id).reverse(), ...(this.passage.offers[mention.id] ?? [])]) {
      const root = this.rootOf(id);
      if (offers.has(root) || (this.byId.has(id) && !numbers.has(root))) continue;
      const members = candidates.filter((each) => this.rootOf(each.id) === root).map(({ words }) => words);
      const outside = Object.values(this.passage.earlier).find(({ entity }) => entity === root);
      const names = [...(outside ? [(this.passage.earlier[root] ?? outside).words] : []), ...members];
      offers.set(root, { id, words: names.find((words) => words.length >= SHORTEST_NAME) ?? names[0], number: numbers.get(root) });
    }
    return [...offers.values()];
  }

  /** @param {string} id */
  wordsOf(id) {
    return (this.byId.get(id) ?? this.passage.earlier[id])?.words ?? "";
  }

  /** @returns {Mention[]} */
  unanswered() {
    const { mentions, asked, answers } = this.passage;
    return mentions.filter(({ id }) => asked.includes(id) && !(id in answers));
  }

  /**
   * Take the replies that the browser has kept, if they still fit the passage.
   * @param {{answers: Record<string, string>, earlier: Record<string, Earlier>} | null} kept
   * @returns {Record<string, string>} Those that were taken.
   */
  restore(kept) {
    this.passage.earlier = { ...kept?.earlier, ...this.passage.earlier };
    const fitting = Object.entries(kept?.answers ?? {}).filter(([id, reply]) => this.byId.has(id) && (!isLink(reply) || this.wordsOf(reply)));
    Object.assign(this.passage.answers, Object.fromEntries(fitting));
    return Object.fromEntries(fitting);
  }
}
