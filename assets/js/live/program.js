// Dial programs in physim's own form: holds {t, u}, ramps {t, u_start, u_end} and repeats.

export const ticksOf = (program) =>
  program.reduce((sum, part) => sum + (part.t ?? part.repeat * ticksOf(part.program)), 0);

/** Every tick of a program: its `dials`, and the `ramp` that it is part of, if it is. */
export function* moves(program) {
  for (const part of program) {
    if (part.repeat) {
      for (let time = 0; time < part.repeat; time++) yield* moves(part.program);
    } else if (part.u) {
      for (let tick = 0; tick < part.t; tick++) yield { dials: part.u };
    } else {
      yield* rampMoves({ ...part });
    }
  }
}

function* rampMoves(ramp) {
  const { t, u_start: start, u_end: end } = ramp;
  for (let tick = 0; tick < t - 1; tick++) {
    yield { ramp, dials: start.map((from, dial) => from + tick * ((end[dial] - from) / (t - 1))) };
  }
  yield { ramp, dials: end };
}

/** What a run has followed so far, in `parts`: each has a `program`, and its changed `constants`. */
export class ProgramLog {
  parts = [];
  ticks = 0;
  #ramp;

  get program() {
    return this.parts.flatMap((part) => part.program);
  }

  get isAltered() {
    return this.parts.some((part) => Object.keys(part.constants).length);
  }

  add({ dials, ramp }, constants) {
    if (constants !== this.parts.at(-1)?.constants) this.parts.push({ constants, program: [] });
    const { program } = this.parts.at(-1);
    const last = program.at(-1);
    if (last && ramp && ramp === this.#ramp) {
      last.t++;
      last.u_end = dials;
    } else if (ramp) {
      program.push({ t: 1, u_start: dials, u_end: dials });
    } else if (last?.u?.every((setting, dial) => setting === dials[dial])) {
      last.t++;
    } else {
      program.push({ t: 1, u: [...dials] });
    }
    this.#ramp = ramp;
    this.ticks++;
  }
}
