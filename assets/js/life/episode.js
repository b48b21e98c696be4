// One visitor's episode: its state, the figures of every generation, and a way back.

import { begin, figures, flip, isDone, refusal, step } from "./rules.js";

const UNDO_LIMIT = 200;

export class Episode {
  constructor(settings, patterns) {
    this.state = begin(settings, patterns);
    this.record = [figures(this.state)];
    this.earlier = [];
    /** A cell for each flip, and null for each step. */
    this.moves = [];
  }

  repeat(moves) {
    for (const cell of moves) cell ? this.flip(...cell) : this.step();
  }

  /** Returns the reason if the flip is refused. */
  flip(x, y) {
    const reason = refusal(this.state, x, y);
    if (!reason) this.#moveTo(flip(this.state, x, y), [x, y]);
    return reason;
  }

  step() {
    if (isDone(this.state)) return;
    this.#moveTo(step(this.state), null);
    this.record.push(figures(this.state));
  }

  undo() {
    if (!this.earlier.length) return;
    this.state = this.earlier.pop();
    this.moves.pop();
    this.record.length = this.state.generation + 1;
  }

  #moveTo(state, move) {
    this.moves.push(move);
    this.earlier = [...this.earlier.slice(1 - UNDO_LIMIT), this.state];
    this.state = state;
  }
}
