// A game under way outlasts a reload, or a visit to another page, in the tab's own storage.

export class SavedProgress {
  #key;
  #leaving = new AbortController();

  /** The `name` must change with anything that would make older progress unusable. */
  constructor(name) {
    this.#key = `physim ${name}`;
  }

  recall() {
    try {
      return JSON.parse(sessionStorage.getItem(this.#key));
    } catch {
      return null;
    }
  }

  keepOnLeaving(progress) {
    const [keep, options] = [() => this.#keep(progress()), { signal: this.#leaving.signal }];
    addEventListener("pagehide", keep, options);
    document.addEventListener("visibilitychange", keep, options);
  }

  forget() {
    this.#leaving.abort();
    this.#keep(null);
  }

  #keep(progress) {
    try {
      sessionStorage.setItem(this.#key, JSON.stringify(progress));
    } catch {
      // Storage is full or forbidden. The game still works, until the page is left.
    }
  }
}
