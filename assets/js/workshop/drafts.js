// The visitor's edited presets, kept in the browser. Each has an `id`, `title`, `text` and `seed`.

import { isSeed } from "./link.js";

const KEY = "physim-workshop-drafts";
const FORMAT = 1;
const MOST = 12;

// Where a browser refuses storage, drafts last as long as the page.
let unstored = [];

/** The latest first. */
export function drafts() {
  const isDraft = (draft) =>
    [draft.id, draft.title, draft.text].every((part) => typeof part === "string") &&
    isSeed(draft.seed);
  try {
    const stored = JSON.parse(localStorage.getItem(KEY));
    return unstored.length || stored.format !== FORMAT ? unstored : stored.drafts.filter(isDraft);
  } catch {
    return unstored;
  }
}

export function keep(draft) {
  const kept = [draft, ...drafts().filter(({ id }) => id !== draft.id)].slice(0, MOST);
  try {
    localStorage.setItem(KEY, JSON.stringify({ format: FORMAT, drafts: kept }));
    unstored = [];
  } catch {
    unstored = kept;
  }
}
