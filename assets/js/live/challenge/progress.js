// A challenge under way outlasts a reload, or a visit to another page, in the tab's own storage.

const FORMAT = 1;

export class SavedProgress {
  #key;

  /** What was kept under other `laws` is never read. */
  constructor({ id, laws }) {
    this.#key = `physim challenge ${FORMAT} ${id} ${laws}`;
  }

  recall() {
    try {
      return JSON.parse(sessionStorage.getItem(this.#key));
    } catch {
      return null;
    }
  }

  keep(progress) {
    try {
      sessionStorage.setItem(this.#key, JSON.stringify(progress));
    } catch {
      // Storage is full or forbidden. The challenge still works, until the page is left.
    }
  }
}
