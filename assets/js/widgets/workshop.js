// The workshop: a preset's text, and the world that it states.

import { copyText, partsOf, saveFile, write } from "../dom.js";
import { LinkError } from "../live/link.js";
import { loadJson } from "../load.js";
import { drafts, keep } from "../workshop/drafts.js";
import { Editor } from "../workshop/editor.js";
import { isSeed, readLink, writeLink } from "../workshop/link.js";
import { nameOf } from "../workshop/preset.js";
import { Preview } from "../workshop/preview.js";

const PAUSE_MS = 400;
const SHARED = ".shared";

export async function mount(root) {
  if (!crypto.subtle) throw new Error("it needs an address that begins with https or localhost");
  const workshop = new Workshop(root, await loadJson(root.dataset.src));
  addEventListener("hashchange", () => workshop.followLink());
  if (!(await workshop.followLink())) await workshop.open(drafts()[0]?.id ?? root.dataset.first);
}

class Workshop {
  #root;
  #parts;
  #editor;
  #preview;
  #timer;
  /** The one being edited, if the text is no longer as it was opened. */
  #draft;
  #name = "Untitled";
  #fileName = "preset.toml";

  constructor(root, language) {
    [this.#root, this.#parts] = [root, partsOf(root)];
    const { starter, seed, save, share, holder, template } = this.#parts;
    this.#editor = new Editor(root, () => this.#edited());
    this.#preview = new Preview({ language, holder, template, editor: this.#editor });
    this.#listDrafts();
    addEventListener("storage", () => this.#listDrafts());
    starter.addEventListener("change", () => {
      const isExample = starter.selectedOptions[0].dataset.src;
      setFragment(isExample ? `#example=${starter.value}` : "");
      this.#note("");
      this.open(starter.value);
    });
    seed.addEventListener("change", () => (this.#draft ? this.#edited() : this.#compile()));
    save.addEventListener("click", () => {
      saveFile(this.#fileName, this.#editor.text);
      const isBroken = root.dataset.compiled === "no";
      const warning = isBroken ? " It has a mistake, so physim will not run it yet." : "";
      this.#note(`Saved as ${this.#fileName}.${warning}`, isBroken);
    });
    share.addEventListener("click", () => this.#share());
  }

  /** Promises whether the address held a link that could be opened. */
  async followLink() {
    try {
      const link = await readLink(location.hash);
      if (!link) return false;
      if (link.example && !this.#option(link.example)) {
        throw new LinkError("The link names an example that this site does not have.");
      }
      this.#note("");
      await this.open(link.example ?? SHARED, link.example ? null : link);
      return true;
    } catch (error) {
      if (!(error instanceof LinkError)) throw error;
      this.#note(error.message, true);
      return false;
    }
  }

  /** Opens an entry of the list: an example, a draft, or the `shared` preset. */
  async open(choice, shared) {
    const { starter, seed } = this.#parts;
    starter.value = choice;
    this.#root.dataset.compiled = "pending";
    const draft = drafts().find(({ id }) => id === choice);
    try {
      const preset = shared ?? draft ?? (await starterOf(this.#option(choice)));
      if (starter.value !== choice) return;
      [this.#draft, this.#editor.text, seed.value] = [draft, preset.text, preset.seed];
      this.#name = nameOf(preset.text) ?? "Untitled";
    } catch (error) {
      return this.#note(`It could not be opened: ${error.message}`, true);
    }
    await this.#compile();
  }

  #option(value) {
    return [...this.#parts.starter.options].find((option) => option.value === value);
  }

  get #seed() {
    const { valueAsNumber } = this.#parts.seed;
    return isSeed(valueAsNumber) ? valueAsNumber : null;
  }

  #listDrafts(chosen = this.#parts.starter.value) {
    const { edits, starter } = this.#parts;
    edits.replaceChildren(...drafts().map(({ id, title }) => new Option(title, id)));
    edits.hidden = !edits.children.length;
    starter.value = chosen;
  }

  #edited() {
    const { text } = this.#editor;
    const when = new Date().toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
    this.#name = nameOf(text) ?? this.#name;
    const title = `${this.#name}, edited ${when}`;
    this.#draft = keep({ title, text, seed: this.#seed ?? 0 }, this.#draft);
    this.#listDrafts(this.#draft.id);
    // A reload would otherwise open the link again, in place of the draft.
    if (location.hash) setFragment("");
    this.#note("");
    this.#root.dataset.compiled = "pending";
    this.#preview.cancel();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#compile(), PAUSE_MS);
  }

  async #compile() {
    const [editor, seed] = [this.#editor, this.#seed];
    clearTimeout(this.#timer);
    this.#root.dataset.compiled = "pending";
    editor.say("Compiling, and letting the start settle…");
    try {
      if (seed === null) throw new Error("The seed must be a whole number from 0.");
      const world = await this.#preview.compile(editor.text, seed);
      this.#root.dataset.compiled = world ? "yes" : "no";
      if (!world) {
        const isShown = this.#parts.holder.firstChild;
        return this.#note(isShown ? "The world on show is the last one that compiled." : "");
      }
      this.#fileName = `${world.id}.toml`;
      write(this.#parts.blind, `physim play ${this.#fileName} --seed ${seed}`);
    } catch (error) {
      editor.say(error.message, true);
      this.#root.dataset.compiled = "no";
    }
  }

  async #share() {
    const { link } = this.#parts;
    try {
      link.value = new URL(await writeLink(this.#editor.text, this.#seed ?? 0), location.href);
    } catch (error) {
      if (!(error instanceof LinkError)) throw error;
      return this.#note(error.message, true);
    }
    const isCopied = await copyText(link.value);
    this.#note(isCopied ? "The link is copied." : "Copy the link from the box.");
    link.hidden = false;
    link.select();
  }

  #note(words, isProblem = false) {
    const { link, taken } = this.#parts;
    link.hidden = true;
    write(taken, words);
    taken.classList.toggle("problem", isProblem);
  }
}

async function starterOf({ dataset: { src, seed } }) {
  const response = await fetch(src);
  if (!response.ok) throw new Error(`${src} answered ${response.status}`);
  return { text: await response.text(), seed };
}

const setFragment = (fragment) => history.replaceState(null, "", location.pathname + fragment);
