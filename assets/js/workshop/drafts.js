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

/**
 * Stores `changes` in place of `earlier`, which is the draft as this tab last saw it, and returns
 * the result. If another tab has changed that draft since, both are kept.
 */
export function keep(changes, earlier) {
  const isEarlier = (each) => ["id", "text", "seed"].every((key) => each[key] === earlier?.[key]);
  const id = drafts().some(isEarlier) ? earlier.id : `.${crypto.randomUUID()}`;
  const draft = { ...changes, id };
  const kept = [draft, ...drafts().filter((each) => each.id !== id)].slice(0, MOST);
  try {
    localStorage.setItem(KEY, JSON.stringify({ format: FORMAT, drafts: kept }));
    unstored = [];
  } catch {
    unstored = kept;
  }
  return draft;
}
