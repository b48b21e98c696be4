// Reads TOML, dates aside, and remembers where each key and value stands in the text.

import { Mistake } from "./mistake.js";

const MAX_DEPTH = 50;
const SPACE = /[ \t]*/y;
// What may stand between two lines, or two entries of a list.
const BLANK = /(?:[ \t]+|\r?\n|#(?:[^\p{Cc}]|[\t\x80-\x9f])*)*/uy;
const LINE_END = /[ \t]*(?:#(?:[^\p{Cc}]|[\t\x80-\x9f])*)?(?:\r?\n|$)/uy;
const DIGITS = "[0-9](?:_?[0-9])*";
const WHOLE = "[+-]?(?:0|[1-9](?:_?[0-9])*)";
const FLOAT = new RegExp(`${WHOLE}(?=[.eE])(?:\\.${DIGITS})?(?:[eE][+-]?${DIGITS})?`, "y");
const INTEGER = new RegExp(
  `0x[0-9a-fA-F](?:_?[0-9a-fA-F])*|0o[0-7](?:_?[0-7])*|0b[01](?:_?[01])*|${WHOLE}`,
  "y",
);
const ESCAPES = { b: "\b", t: "\t", n: "\n", f: "\f", r: "\r", '"': '"', "\\": "\\" };

export const isTable = (value) => typeof value === "object" && value && !Array.isArray(value);

/**
 * The `data`, in tables with no prototype, and the `places` by dotted key. Each has the `start` and
 * `end` of the key or value, a string's `offsets` for each character, and whether a number `isFloat`.
 */
export const readToml = (text) => new Reader(text).document();

class Reader {
  #text;
  #at = 0;
  #places = new Map();
  /** How each table or list was made: "header", "dotted", "closed" or "appended". */
  #origins = new Map();

  constructor(text) {
    this.#text = text;
  }

  document() {
    const data = Object.create(null);
    let [table, path] = [data, []];
    for (this.#take(BLANK); this.#at < this.#text.length; this.#take(BLANK)) {
      if (this.#text[this.#at] === "[") [table, path] = this.#header(data);
      else this.#pair(table, path);
      if (this.#take(LINE_END) === null) this.#refuse("expected the end of the line");
    }
    return { data, places: this.#places };
  }

  #take(pattern) {
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.#text)?.[0] ?? null;
    this.#at += found?.length ?? 0;
    return found;
  }

  #refuse(problem, offset = this.#at) {
    const cause = likelyCause(this.#text.slice(offset, offset + 3));
    throw new Mistake("", `This is not valid TOML: ${cause ?? problem}`, { offset });
  }

  #key() {
    const parts = [];
    do {
      this.#take(SPACE);
      const isQuoted = /["']/.test(this.#text[this.#at] ?? "");
      const part = isQuoted ? this.#string(/["']/y).value : this.#take(/[\w-]+/y);
      if (part === null) this.#refuse("expected a key. One with Greek letters needs quotes");
      if (parts.push(part) > MAX_DEPTH) this.#refuse("the key is nested too deeply");
      this.#take(SPACE);
    } while (this.#take(/\./y));
    return parts;
  }

  #header(data) {
    const start = this.#at;
    const isList = this.#take(/\[\[?/y) === "[[";
    const [parts, path] = [this.#key(), []];
    if (!this.#take(isList ? /\]\]/y : /\]/y)) this.#refuse("expected a closing ]");
    let table = data;
    for (const [number, part] of parts.entries()) {
      const isLast = number === parts.length - 1;
      if (isLast && isList && !(part in table)) {
        table[part] = [];
        this.#origins.set(table[part], "appended");
      }
      table[part] ??= Object.create(null);
      const [value, origin] = [table[part], this.#origins.get(table[part])];
      const isOpen = isTable(value) && (isLast ? !origin && !isList : origin !== "closed");
      if (!(origin === "appended" ? isList || !isLast : isOpen)) {
        this.#refuse(`${parts.join(".")} is given twice`, start);
      }
      if (isLast && isList) value.push(Object.create(null));
      path.push(part, ...(origin === "appended" ? [value.length - 1] : []));
      table = origin === "appended" ? value.at(-1) : value;
      const key = path.join(".");
      if (isLast || !this.#places.has(key)) this.#places.set(key, { start, end: this.#at });
    }
    this.#origins.set(table, "header");
    return [table, path];
  }

  #pair(owner, path) {
    const [start, parts] = [this.#at, this.#key()];
    const twice = () => this.#refuse(`${parts.join(".")} is given twice`, start);
    let table = owner;
    for (const part of parts.slice(0, -1)) {
      table[part] ??= Object.create(null);
      table = table[part];
      if (!isTable(table) || (this.#origins.get(table) ?? "dotted") !== "dotted") twice();
      this.#origins.set(table, "dotted");
    }
    if (parts.at(-1) in table) twice();
    if (!this.#take(/=[ \t]*/y)) this.#refuse("expected = after the key");
    table[parts.at(-1)] = this.#value([...path, ...parts], start);
  }

  #value(path, start = this.#at) {
    if (path.length > MAX_DEPTH) this.#refuse("the value is nested too deeply");
    const { value, ...place } = this.#bare(path);
    if (typeof value === "object") this.#origins.set(value, "closed");
    this.#places.set(path.join("."), { start, end: this.#at, ...place });
    return value;
  }

  #bare(path) {
    if (/["']/.test(this.#text[this.#at] ?? "")) return this.#string(/"""|'''|["']/y);
    if (this.#take(/\[/y)) return { value: this.#list(path) };
    if (this.#take(/\{[ \t]*/y)) return { value: this.#inlineTable(path) };
    const word = this.#take(/true|false/y);
    if (word) return { value: word === "true" };
    const float = this.#take(/[+-]?(?:inf|nan)/y)?.replace("inf", "Infinity") ?? this.#take(FLOAT);
    const digits = float ?? this.#take(INTEGER);
    if (digits === null) this.#refuse("expected a value. An expression needs quotes");
    return { value: Number(digits.replaceAll("_", "")), isFloat: float !== null };
  }

  #list(path) {
    const list = [];
    for (this.#take(BLANK); !this.#take(/\]/y); this.#take(BLANK)) {
      list.push(this.#value([...path, list.length]));
      this.#take(BLANK);
      if (this.#take(/,|(?=\])/y) === null) this.#refuse("expected a comma or a closing ]");
    }
    return list;
  }

  #inlineTable(path) {
    const table = Object.create(null);
    if (this.#take(/\}/y)) return table;
    do {
      this.#pair(table, path);
    } while (this.#take(/[ \t]*,[ \t]*/y));
    if (!this.#take(/[ \t]*\}/y)) this.#refuse("expected a comma or a closing }");
    return table;
  }

  #string(opening) {
    const [start, quotes] = [this.#at, this.#take(opening)];
    const isLong = quotes.length === 3;
    // A long string may end in one or two quotes of its own.
    const closing = new RegExp(
      isLong ? `${quotes}(?!${quotes[0]})|${quotes}(?<=${quotes}..)` : quotes,
      "y",
    );
    if (isLong) this.#take(/\r?\n/y);
    let value = "";
    const offsets = [];
    for (let at = this.#at; !this.#take(closing); at = this.#at) {
      const piece =
        quotes[0] === '"' && this.#take(/\\/y)
          ? this.#escape(isLong)
          : this.#take(/[^\p{Cc}]|[\t\x80-\x9f]/uy) || (isLong && this.#take(/\r?\n/y) && "\n");
      if (typeof piece !== "string") this.#refuse("these quotes are never closed", start);
      value += piece;
      while (offsets.length < value.length) offsets.push(at);
    }
    return { value, offsets: [...offsets, this.#at - quotes.length] };
  }

  #escape(isLong) {
    if (isLong && this.#take(/[ \t]*\r?\n(?:[ \t]|\r?\n)*/y)) return "";
    const found = this.#take(/[btnfr"\\]|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}/y);
    if (found?.length === 1) return ESCAPES[found];
    const code = Number.parseInt(found?.slice(1), 16);
    if (!(code < 0xd800 || (code > 0xdfff && code <= 0x10ffff))) {
      this.#refuse("a backslash must begin an escape, such as \\\\", this.#at - 1);
    }
    return String.fromCodePoint(code);
  }
}

/** What comes along when a preset is copied from a chat or a page. */
function likelyCause(found) {
  if (/^(```|~~~)/.test(found))
    return "this line is a Markdown fence. Keep only what is between the fences";
  if (found[0] === "\u00a0") return "there is a no-break space here. Type a plain one";
  if (/^[“”‘’]/.test(found)) return "there is a curly quotation mark here. Type a straight one";
  return /^[^\P{L}A-Za-z]/u.test(found)
    ? `a key with ${found[0]} in it needs quotes around it`
    : null;
}
