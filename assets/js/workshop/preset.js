// From a preset's text to its checked equations. The contracts are left for Python to check.

import { thousands } from "../format.js";
import { Mistake, quoted } from "./mistake.js";
import { planOf } from "./rule.js";
import { validated } from "./schema.js";
import { checkStep } from "./stability.js";
import { System } from "./system.js";
import { readToml } from "./toml.js";

export function readPreset(language, text) {
  if (text.length > language.limits.text) {
    throw new Mistake("", `A preset may have ${thousands(language.limits.text)} characters.`);
  }
  const toml = readToml(text);
  for (const key of ["family", "law"].filter((key) => key in toml.data)) {
    throw new Mistake(key, "needs Python. The workshop runs presets that state their equations");
  }
  if ("rules" in toml.data || toml.data.regions?.centres) {
    const key = "rules" in toml.data ? "rules" : "regions.centres";
    throw new Mistake(key, "needs Python. The workshop runs presets with one rule for all cells");
  }
  const preset = validated(language.schema, toml);
  if (preset.format !== language.format) {
    throw new Mistake("format", `this site reads format ${language.format}, not ${preset.format}`);
  }
  if (!preset.equations) throw new Mistake("equations", "is missing");
  preset.listsInputs = "inputs" in toml.data.equations;
  preset.statesMethod = "method" in toml.data.equations;
  const system = new System(language, preset);
  checkStep(system, language);
  const plan = planOf(system, language);
  checkPorts(system);
  if (preset.instance) checkInstance(system, plan);
  for (const [name, { program }] of Object.entries(preset.mechanisms)) {
    if (program) checkProgram(`mechanisms.${name}.program`, program, preset.dials.count);
  }
  return { system, plan };
}

/** What a preset calls itself, if its text can be read so far. */
export function nameOf(text) {
  try {
    const { title, id } = readToml(text).data;
    return [title, id].find((name) => name && typeof name === "string")?.slice(0, 60);
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
  }
}

/** The stretch of the text to which a mistake points, as [start, end], if there is one. */
export function placeOf({ key, at, offset }, text) {
  const token = (start) => [
    start,
    start + text.slice(start).match(/^[\p{L}\p{N}_]+|^.?/u)[0].length,
  ];
  if (offset !== undefined) return token(offset);
  if (!key) return null;
  const { places } = readToml(text);
  for (const path = key.split("."); path.length; path.pop()) {
    const place = places.get(path.join("."));
    if (place) return place.offsets?.[at] ? token(place.offsets[at]) : [place.start, place.end];
  }
  return null;
}

function checkPorts(system) {
  const { dials, gauges, apparatus } = system.preset;
  for (const [number, mixture] of gauges.senses.entries()) {
    const [key, names] = [`gauges.senses.${number}`, Object.keys(mixture)];
    if (!names.length) throw new Mistake(key, "must name a field");
    system.checkFields(key, names);
  }
  if (gauges.dead >= gauges.count) {
    throw new Mistake("gauges.dead", "must be fewer than gauges.count");
  }
  const devices = apparatus.devices.length;
  if (devices >= dials.count || devices > gauges.count - gauges.dead) {
    const problem = "each takes a dial and a live gauge, and one dial must be left";
    throw new Mistake("apparatus.devices", problem);
  }
}

function checkInstance(system, plan) {
  const { instance } = system.preset;
  for (const ports of ["dials", "gauges"]) {
    const { length } = instance[ports];
    if (system.preset[ports].count === length || !(length + instance.dials.length)) continue;
    throw new Mistake(`${ports}.count`, `must be ${length}, the number of instance.${ports}`);
  }
  for (const [number, { device, input, gauge }] of instance.dials.entries()) {
    const key = `instance.dials.${number}`;
    if (!device && !plan.drives.includes(input)) {
      throw new Mistake(`${key}.input`, `no rate uses ${quoted(input)}`);
    }
    if (gauge >= instance.gauges.length)
      throw new Mistake(`${key}.gauge`, "there is no such gauge");
  }
  for (const [number, { senses }] of instance.gauges.entries()) {
    system.checkFields(`instance.gauges.${number}.senses`, Object.keys(senses));
  }
  const checkMechanism = (key, name) => {
    if (name === undefined || system.roles.get(name) === "mechanism") return;
    throw new Mistake(`instance.${key}`, `there is no mechanism ${quoted(name)}`);
  };
  for (const [number, { source, target }] of instance.couplings.entries()) {
    for (const name of [source, target]) checkMechanism(`couplings.${number}`, name);
  }
  for (const [number, program] of [instance.contracts?.programs ?? []].flat().entries()) {
    checkMechanism(`contracts.programs.${number}`, program.mechanism);
  }
}

function checkProgram(key, program, dials) {
  const isCount = (value) => Number.isInteger(value) && value > 0 && value <= 2e7;
  const isSetting = (row) =>
    Array.isArray(row) && row.length === dials && row.every((value) => Math.abs(value) <= 1);
  if (!program.length) throw new Mistake(key, "must hold a segment");
  for (const [number, part] of program.entries()) {
    const place = `${key}.${number}`;
    if (isCount(part?.repeat) && Array.isArray(part.program) && !("t" in part)) {
      checkProgram(`${place}.program`, part.program, dials);
      continue;
    }
    const rows = part?.u ? [part.u] : [part?.u_start, part?.u_end];
    if (isCount(part?.t) && rows.every(isSetting) && Object.keys(part).length === 1 + rows.length) {
      continue;
    }
    throw new Mistake(place, `needs ticks t, and in u a setting from -1 to 1 for ${dials} dials`);
  }
}
