// Reads an expression into a tree, as physim/equations/syntax.py does.
// A node has a `value`, a `name`, a `call` or `signs`, and the last two have `parts`.

import { thousands } from "../format.js";
import { Mistake, quoted, suggestion } from "./mistake.js";

export class Expression {
  constructor(key, text, tree) {
    Object.assign(this, { key, text, tree, nodes: walk(tree) });
    this.names = new Set(this.nodes.flatMap((node) => node.name ?? []));
  }

  refuse(node, problem) {
    throw mistake(this.key, this.text, node.at, problem);
  }
}

/** `respelt` gives the name that a typed one stands for. */
export function parse(syntax, text, key, respelt = (name) => name) {
  if (text.length > syntax.maxLength) {
    const [length, most] = [text.length, syntax.maxLength].map(thousands);
    throw new Mistake(key, `has ${length} characters, over the limit of ${most}`);
  }
  const tree = new Parser(syntax, key, text).whole();
  for (const node of walk(tree)) node.name &&= respelt(node.name);
  return new Expression(key, text, tree);
}

const walk = (node) => [node, ...(node.parts ?? []).flatMap(walk)];

function mistake(key, text, at, problem) {
  const near = quoted(text.slice(at, at + 16));
  const place = at < text.length ? `character ${at + 1} (${near})` : "the end";
  return new Mistake(key, `at ${place}: ${problem}`, { at });
}

class Parser {
  #syntax;
  #waiting;
  #refuse;
  #depth = 0;

  constructor(syntax, key, text) {
    this.#syntax = syntax;
    const found = [...text.matchAll(new RegExp(syntax.token, "gu"))].reverse();
    this.#waiting = [{ text: "", at: text.length }].concat(
      found.map((token) => ({ text: token[0], at: token.index })),
    );
    this.#refuse = (token, problem) => {
      throw mistake(key, text, token.at, problem);
    };
  }

  whole() {
    const tree = this.#comparison();
    if (this.#sees(")")) this.#refuse(this.#take(), "this bracket closes nothing");
    if (!this.#sees("")) this.#refuseStray();
    return tree;
  }

  #sees(...texts) {
    return texts.includes(this.#waiting.at(-1).text);
  }

  #take() {
    return this.#waiting.pop();
  }

  #refuseStray() {
    const token = this.#take();
    if (new RegExp(`^(?:[0-9(]|\\.[0-9]|${this.#syntax.name})`).test(token.text)) {
      this.#refuse(token, "an operator is missing. Write a product as a * b");
    }
    this.#refuse(token, `expected an operator${this.#instead(token.text)}`);
  }

  #instead(found) {
    const { respellings } = this.#syntax;
    const hint = Object.hasOwn(respellings, found) ? `. Write ${respellings[found]}` : "";
    return found && `, not ${quoted(found)}${hint}`;
  }

  #comparison() {
    const left = this.#chain("+", "-");
    if (!this.#sees(...this.#syntax.comparisons)) return left;
    const { text, at } = this.#take();
    const tree = { call: text, parts: [left, this.#chain("+", "-")], at };
    if (this.#sees(...this.#syntax.comparisons)) {
      this.#refuse(this.#take(), "comparisons cannot be chained. Write (a < b) * (b < c)");
    }
    return tree;
  }

  #chain(...allowed) {
    const part = () => (allowed[0] === "+" ? this.#chain("*", "/") : this.#signed());
    const [signs, parts] = [[allowed[0]], [part()]];
    while (this.#sees(...allowed)) {
      signs.push(this.#take().text);
      parts.push(part());
    }
    return parts.length > 1 ? { signs, parts, at: parts[0].at } : parts[0];
  }

  #signed() {
    const { maxDepth } = this.#syntax;
    if (++this.#depth > maxDepth)
      this.#refuse(this.#take(), `is nested more than ${maxDepth} deep`);
    let tree;
    if (this.#sees("+", "-")) {
      const { text, at } = this.#take();
      tree = text === "-" ? { call: "negative", parts: [this.#signed()], at } : this.#signed();
    } else {
      tree = this.#atom();
      if (this.#sees("^", "**")) {
        tree = { call: "^", at: this.#take().at, parts: [tree, this.#signed()] };
      }
    }
    this.#depth--;
    return tree;
  }

  #atom() {
    const token = this.#take();
    const { text, at } = token;
    if (/^\.?[0-9]/.test(text)) {
      if (Number(text) >= 1e30) this.#refuse(token, "a number must be under 1e30");
      return { value: Number(text), at };
    }
    if (text === "(") {
      const tree = this.#comparison();
      this.#close(token);
      return tree;
    }
    if (!new RegExp(`^${this.#syntax.name}`).test(text)) {
      this.#refuse(token, `expected a number, a name or a bracket${this.#instead(text)}`);
    }
    return this.#sees("(") ? this.#call(token) : { name: text, at };
  }

  #call(name) {
    const { functions } = this.#syntax;
    if (!Object.hasOwn(functions, name.text)) {
      this.#refuse(name, `there is no function ${quoted(name.text)}.${this.#hint(name.text)}`);
    }
    const [bracket, parts] = [this.#take(), [this.#comparison()]];
    while (this.#sees(",")) {
      this.#take();
      parts.push(this.#comparison());
    }
    this.#close(bracket);
    const needed = functions[name.text];
    if (parts.length !== needed) {
      const noun = needed === 1 ? "argument" : "arguments";
      this.#refuse(name, `${name.text} takes ${needed} ${noun}, not ${parts.length}`);
    }
    return { call: name.text, parts, at: name.at };
  }

  #hint(name) {
    const { functions, otherSpellings, leastLettersToGuess, stencils, means } = this.#syntax;
    const known =
      new Map(Object.entries(otherSpellings)).get(name.toLowerCase()) ?? name.toLowerCase();
    if (Object.hasOwn(functions, known)) return ` Write ${known}`;
    const guess = name.length >= leastLettersToGuess && suggestion(name, [...stencils, ...means]);
    const all = Object.keys(functions).sort().join(", ");
    return guess || ` If it is a number, put * after it. The functions are ${all}`;
  }

  #close(bracket) {
    if (this.#sees("")) this.#refuse(bracket, "this bracket is never closed");
    if (!this.#sees(")")) this.#refuseStray();
    this.#take();
  }
}
