// Checks a preset's tables against the JSON Schema that Python exports, and fills in defaults.

import { Mistake, quoted, suggestion } from "./mistake.js";
import { isTable } from "./toml.js";

const BLANK_HINT = "Start from “A blank world” to get every key that is needed";
const BOUNDS = {
  minimum: [(value, bound) => value >= bound, "must be at least"],
  maximum: [(value, bound) => value <= bound, "must be at most"],
  exclusiveMinimum: [(value, bound) => value > bound, "must be more than"],
};

/** A range comes back as [low, high], and an expression as text. */
export function validated(root, { data, places }) {
  function check(schema, value, path) {
    const key = path.join(".");
    const refuse = (problem) => {
      throw new Mistake(key, `${problem}, not ${quoted(value)}`);
    };
    if (schema.$ref) return check(root.$defs[schema.$ref.split("/").at(-1)], value, path);
    if (schema.anyOf) {
      const { anyOf, ...common } = schema;
      return check({ ...common, ...likeliest(root, anyOf, value) }, value, path);
    }
    if (schema.enum && !schema.enum.includes(value)) {
      refuse(`must be one of ${schema.enum.join(", ")}`);
    }
    if (schema.format === "range") return range(schema, value, refuse);
    if (schema.format === "formula") {
      const isFormula = typeof value === "string" || Number.isFinite(value);
      return isFormula ? String(value) : refuse("must be a number, or an expression in quotes");
    }
    if (schema.type === "object") {
      if (!isTable(value)) refuse("must be a table");
      checkCount(key, Object.keys(value).length, 0, schema.maxProperties);
      return table(schema, value, path);
    }
    if (schema.type === "array") {
      if (!Array.isArray(value)) refuse("must be a list");
      checkCount(key, value.length, schema.minItems, schema.maxItems);
      return value.map((item, at) => check(schema.items, item, [...path, at]));
    }
    checkScalar(schema, value, places.get(key)?.isFloat, refuse);
    return value;
  }

  function table({ properties = {}, required = [], additionalProperties: other }, value, path) {
    const result = Object.create(null);
    for (const [name, item] of Object.entries(value)) {
      const schema = Object.hasOwn(properties, name) ? properties[name] : other;
      if (schema === false) {
        const hint = suggestion(name, Object.keys(properties));
        throw new Mistake([...path, name].join("."), `unknown key.${hint}`);
      }
      result[name] = isTable(schema) ? check(schema, item, [...path, name]) : item;
    }
    const [missing, ...others] = required.filter((name) => !(name in result));
    if (missing) {
      const more = `, as ${others.length > 1 ? "are" : "is"} ${others.join(", ")}. ${BLANK_HINT}`;
      throw new Mistake([...path, missing].join("."), `is missing${others.length ? more : ""}`);
    }
    for (const [name, schema] of Object.entries(properties))
      result[name] ??= schema.default ?? null;
    return result;
  }

  return check(root, data, []);
}

/** Of several kinds of table, the one that has most of this one's keys. */
function likeliest(root, options, value) {
  const shared = ({ $ref }) =>
    Object.keys(root.$defs[$ref?.split("/").at(-1)]?.properties ?? {}).filter(
      (name) => isTable(value) && name in value,
    ).length;
  return options.reduce((best, option) => (shared(option) > shared(best) ? option : best));
}

function range({ minimum = -Infinity, maximum = Infinity, isWide }, value, refuse) {
  const ends = Array.isArray(value) ? value : [value, value];
  if (ends.length !== 2 || !ends.every((end) => typeof end === "number" && Math.abs(end) < 1e30)) {
    refuse("must be a number or [low, high]");
  }
  if (ends[0] > ends[1] || (isWide && ends[0] === ends[1])) {
    refuse("must be [low, high], with low under high");
  }
  if (ends[0] < minimum || ends[1] > maximum) refuse(`must lie between ${minimum} and ${maximum}`);
  return ends;
}

function checkCount(key, count, least, most) {
  if (count < least) throw new Mistake(key, `has ${count} entries, and needs ${least}`);
  if (count > most) throw new Mistake(key, `has ${count} entries, over the limit of ${most}`);
}

function checkScalar(schema, value, isFloat, refuse) {
  const { type, maxLength, pattern } = schema;
  if (type === "integer" && (isFloat || !Number.isInteger(value))) refuse("must be a whole number");
  if (type === "number" && !Number.isFinite(value)) refuse("must be a number");
  if (type === "boolean" && typeof value !== "boolean") refuse("must be true or false");
  if (type === "string" && typeof value !== "string") refuse("must be text in quotes");
  if (maxLength && [...value].length > maxLength) refuse(`must be under ${maxLength} characters`);
  if (pattern && !new RegExp(pattern).test(value)) refuse(`must be ${schema.form ?? pattern}`);
  for (const [name, [holds, words]] of Object.entries(BOUNDS)) {
    if (name in schema && !holds(value, schema[name])) refuse(`${words} ${schema[name]}`);
  }
}
