// A preset's parsed equations, with every name checked, as in physim/equations/system.py.

import { thousands } from "../format.js";
import { Mistake, quoted, suggestion } from "./mistake.js";
import { Expression, parse } from "./syntax.js";

const one = (role) => ({ input: "an input", time: "the time" })[role] ?? `a ${role}`;
const tooMany = ({ nodes }) =>
  `over the limit of ${thousands(nodes)} numbers, names and operations`;

export class System {
  #language;
  #needs = new Map();
  #repeatedNodes = 0;

  constructor(language, preset) {
    this.#language = language;
    Object.assign(this, { preset, stepping: preset.equations, roles: this.#roles(preset) });
    const { dt, dx } = this.stepping;
    const numbers = { pi: Math.PI, π: Math.PI, side: preset.side, dt, dx };
    this.numbers = this.named("number").map((name) => [name, numbers[name]]);
    const derived = Object.entries(language.syntax.derived);
    this.derived = new Map(
      derived.map(([name, text]) => [name, parse(language.syntax, text).tree]),
    );
    this.vectorRules = language.vectorRules;
    const known = new Map([...this.roles.keys()].map((name) => [name.normalize("NFKC"), name]));
    const respelt = (name) => (!this.roles.has(name) && known.get(name.normalize("NFKC"))) || name;
    const parsed = (table, key) =>
      new Map(
        Object.entries(preset[table]).map(([name, entry]) => [
          name,
          parse(
            language.syntax,
            key ? entry[key] : entry,
            `${table}.${name}${key ? `.${key}` : ""}`,
            respelt,
          ),
        ]),
      );
    [this.definitions, this.maps] = [parsed("definitions"), parsed("maps")];
    [this.rates, this.starts, this.noises] = ["rate", "start", "noise"].map((key) =>
      parsed("fields", key),
    );
    this.#checkSizes();
    this.#checkNames();
    this.#checkUses();
  }

  named(role) {
    return [...this.roles].flatMap(([name, own]) => (own === role ? [name] : []));
  }

  /** The definitions that expressions rest on, each after those that it rests on itself. */
  needs(...expressions) {
    const names = expressions.flatMap((expression) => [...expression.names]);
    const needed = new Set(names.flatMap((name) => this.#needs.get(name) ?? []));
    return [...this.definitions.keys()].filter((name) => needed.has(name));
  }

  /** Every node of the expressions and of their definitions, with its owner. */
  reached(...expressions) {
    const definitions = this.needs(...expressions).map((name) => this.definitions.get(name));
    return [...expressions, ...definitions].flatMap((owner) =>
      owner.nodes.map((node) => [owner, node]),
    );
  }

  reads(...expressions) {
    return new Set(this.reached(...expressions).flatMap(([, node]) => node.name ?? []));
  }

  isNoisy(field) {
    return this.noises.get(field).tree.value !== 0;
  }

  #roles(preset) {
    const { syntax, limits, builtIn } = this.#language;
    const roles = new Map();
    for (const [key, role, names] of [
      ["fields", "field", Object.keys(preset.fields)],
      ["parameters", "parameter", Object.keys(preset.parameters)],
      ["definitions", "definition", Object.keys(preset.definitions)],
      ["maps", "map", Object.keys(preset.maps)],
      ["regions.constants", "region constant", Object.keys(preset.regions.constants)],
      ["clocks", "clock", Object.keys(preset.clocks)],
      ["mechanisms", "mechanism", Object.keys(preset.mechanisms)],
      ["equations.inputs", "input", preset.equations.inputs],
    ]) {
      for (const name of names) {
        const refuse = (problem) => {
          throw new Mistake(key, problem, { key: `${key}.${name}` });
        };
        if (name.length > limits.name || !new RegExp(`^${syntax.name}$`).test(name)) {
          refuse(
            `${quoted(name)} is not a name. A name is up to ${limits.name} Latin or Greek ` +
              "letters, digits and underscores, and starts with no digit",
          );
        }
        if (roles.has(name)) refuse(`${name} is already the name of ${one(roles.get(name))}`);
        roles.set(name, role);
      }
    }
    return new Map([...roles, ...Object.entries(builtIn).filter(([name]) => !roles.has(name))]);
  }

  #checkSizes() {
    const { limits } = this.#language;
    const { fields, regions, side } = this.preset;
    if (!this.rates.size) {
      throw new Mistake("fields", "is missing. Give each field a table, such as [fields.u]");
    }
    let count = 0;
    for (const table of [this.definitions, this.maps, this.rates, this.starts, this.noises]) {
      for (const { key, nodes } of table.values()) {
        count += nodes.length;
        if (count > limits.nodes) throw new Mistake(key, `takes the preset ${tooMany(limits)}`);
      }
    }
    for (const [name, { substeps }] of Object.entries(fields)) {
      if (substeps > 1 && this.stepping.method === "rk4") {
        const remedy = "Remove this key, and shorten equations.dt instead";
        throw new Mistake(`fields.${name}.substeps`, `rk4 moves all fields together. ${remedy}`);
      }
      if (substeps * this.stepping.substeps <= limits.sweeps) continue;
      const most = `the limit of ${thousands(limits.sweeps)} steps in a tick`;
      throw new Mistake(`fields.${name}.substeps`, `times equations.substeps, it is over ${most}`);
    }
    if (regions.count > side)
      throw new Mistake("regions.count", `must be at most the side, ${side}`);
    for (const [name, { length }] of Object.entries(regions.constants)) {
      if (length === regions.count) continue;
      const problem = `needs one entry for each of the ${regions.count} regions, not ${length}`;
      throw new Mistake(`regions.constants.${name}`, problem);
    }
  }

  #checkNames() {
    const laterIn = (table, name) => [...table.keys()].slice([...table.keys()].indexOf(name));
    for (const [name, definition] of this.definitions) {
      const later = laterIn(this.definitions, name);
      for (const node of definition.nodes) if (node.name) this.#checkName(definition, node, later);
      this.#needs.set(name, [name, ...this.needs(definition)]);
    }
    for (const [name, map] of this.maps) this.#checkPlace(map, "a map", laterIn(this.maps, name));
    for (const [name, start] of this.starts) {
      this.#checkPlace(start, "a start", laterIn(this.starts, name));
    }
    for (const rate of [...this.rates.values(), ...this.noises.values()]) {
      this.#checkPlace(rate, "a rate", []);
    }
  }

  #checkName(expression, node, later) {
    const { name } = node;
    if (!this.roles.has(name)) {
      const isLikely = (own) => own.length > 2 || !Object.hasOwn(this.#language.builtIn, own);
      const likely = [...this.roles.keys()].filter(isLikely);
      let hint = suggestion(name, likely) || " Give it a value under [parameters]";
      if (name === "time" && this.roles.get("t") === "time") hint = " The time is t";
      expression.refuse(node, `unknown name ${quoted(name)}.${hint}`);
    }
    if (later.includes(name)) {
      expression.refuse(node, `${name} is used before it is given. Give it further up`);
    }
  }

  #checkPlace(expression, place, later) {
    const { syntax, allowed, limits } = this.#language;
    for (const [owner, node] of this.reached(expression)) {
      // A derivative repeats its argument in each neighbour, definitions included.
      if (place === "a derivative" && ++this.#repeatedNodes > limits.nodes) {
        expression.refuse(expression.tree, `the derivatives hold ${tooMany(limits)}`);
      }
      let role = syntax.means.includes(node.call) && "mean";
      if (syntax.stencils.includes(node.call)) role = "derivative";
      if (node.name) {
        this.#checkName(owner, node, later);
        role = this.roles.get(node.name);
      }
      if (!role || role === "definition") continue;
      if (!allowed[place].includes(role)) {
        const user =
          owner.key === expression.key ? "" : ` (${expression.key} uses this definition)`;
        const name = node.name ?? node.call;
        owner.refuse(node, `${name} is ${one(role)}, which ${place} cannot hold${user}`);
      }
      if (role === "derivative") {
        this.#checkPlace(new Expression(owner.key, owner.text, node.parts[0]), "a derivative", []);
      } else if (role === "mean" && !this.rates.has(node.parts[0].name)) {
        owner.refuse(node, `${node.call} takes the name of a field`);
      }
    }
  }

  #checkUses() {
    const read = this.reads(...this.maps.values(), ...this.starts.values());
    for (const name of this.reads(...this.rates.values(), ...this.noises.values())) read.add(name);
    const unused = this.stepping.inputs.find((name) => !read.has(name));
    if (unused && this.preset.listsInputs) {
      throw new Mistake("equations.inputs", `no rate uses ${unused}`);
    }
    for (const [name, { fields }] of Object.entries(this.preset.mechanisms)) {
      const key = `mechanisms.${name}`;
      if (!read.has(name)) {
        throw new Mistake(key, `no expression uses it. Multiply its terms by ${name}`);
      }
      this.checkFields(`${key}.fields`, fields);
    }
  }

  checkFields(key, names) {
    for (const name of names.filter((name) => !this.rates.has(name))) {
      throw new Mistake(key, `no field ${quoted(name)}.${suggestion(name, this.rates.keys())}`);
    }
  }
}
