// Programs as a person types them, in the words of `physim play`: "hold 50 0=1 2=-0.5; wait 100".

const STEPS = ["hold", "wait", "ramp", "repeat"];
const MOST_CHARACTERS = 4000;
const MOST_NESTING = 4;

/** Throws an Error that names the first fault. */
export function parseSteps(text, dials) {
  if (text.length > MOST_CHARACTERS) throw new Error("A program has at most 4,000 characters.");
  const tidy = text
    .toLowerCase()
    .replaceAll("−", "-")
    .replace(/\s*=\s*/g, "=");
  const words = tidy.match(/[;()]|[^\s;()]+/g) ?? [];
  const steps = takeSteps(words, dials, 0);
  if (words.length) throw new Error("There is a ) with no ( before it.");
  if (!steps.length) throw new Error("Type a program first, such as: hold 100 all=1; wait 50");
  return steps;
}

function takeSteps(words, dials, depth) {
  if (depth > MOST_NESTING) throw new Error(`Repeats nest at most ${MOST_NESTING} deep.`);
  const steps = [];
  while (words.length && words[0] !== ")") {
    const name = words.shift();
    if (name === ";") continue;
    if (!STEPS.includes(name)) throw new Error(`“${name}” is not one of ${STEPS.join(", ")}.`);
    const given = [];
    while (words.length && ![...STEPS, ";", "(", ")"].includes(words[0])) given.push(words.shift());
    const [first, ...rest] = given;
    if (!/^\d{1,9}$/.test(first) || !Number(first)) {
      throw new Error(`After “${name}” comes a whole number from 1 up.`);
    }
    if (name !== "repeat") {
      steps.push(stepOf(name, Number(first), rest, dials));
      continue;
    }
    const program = !rest.length && words.shift() === "(" && takeSteps(words, dials, depth + 1);
    if (!program.length || !words.shift()) {
      throw new Error("A repeat has its steps in brackets: repeat 3 (hold 10 0=1; wait 40)");
    }
    steps.push({ repeat: Number(first), program });
  }
  return steps;
}

function stepOf(name, t, words, dials) {
  if (name === "wait" && words.length) throw new Error("To set dials, use hold, not wait.");
  if (name !== "ramp") return { t, u: settingOf(words, dials) };
  const to = words.indexOf("to");
  if (to < 0) throw new Error("A ramp goes from one setting to another: ramp 200 0=-1 to 0=1");
  const [start, end] = [words.slice(0, to), words.slice(to + 1)];
  return { t, u_start: settingOf(start, dials), u_end: settingOf(end, dials) };
}

function settingOf(words, dials) {
  const setting = Array(dials).fill(0);
  for (const word of words) {
    const [, named, level] = /^(all|\d+(?:,\d+)*)=([-+]?[\d.]+),?$/.exec(word) ?? [];
    if (!named) throw new Error(`“${word}” sets no dial. Write 0=1, 2,3=-0.5 or all=1.`);
    if (!(Math.abs(level) <= 1)) throw new Error(`In “${word}”, a setting goes from −1 to 1.`);
    for (const dial of named === "all" ? setting.keys() : named.split(",").map(Number)) {
      if (dial >= dials) throw new Error(`There is no dial ${dial}: the last is ${dials - 1}.`);
      setting[dial] = Number(level);
    }
  }
  return setting;
}

/** The program in the notation that `parseSteps` reads. */
export const written = (program) => program.map(writtenStep).join("; ");

function writtenStep({ t, u, u_start: start, u_end: end, repeat, program }) {
  if (repeat) return `repeat ${repeat} (${written(program)})`;
  if (!u) return `ramp ${t} ${writtenSetting(start)} to ${writtenSetting(end)}`;
  return u.some(Boolean) ? `hold ${t} ${writtenSetting(u)}` : `wait ${t}`;
}

function writtenSetting(setting) {
  const levels = [...new Set(setting)];
  if (levels.length === 1) return `all=${levels[0]}`;
  const dialsAt = (level) => [...setting.keys()].filter((dial) => setting[dial] === level);
  return levels
    .filter(Boolean)
    .map((level) => `${dialsAt(level)}=${level}`)
    .join(" ");
}
