// One visitor's episode: its state, the figures of every generation, and a way back.

import { begin, figures, flip, isDone, refusal, step } from "./rules.js";

const UNDO_LIMIT = 200;

export class Episode {
  constructor(settings, patterns) {
    this.state = begin(settings, patterns);
    this.record = [figures(this.state)];
    this.earlier = [];
  }

  /** Returns the reason if the flip is refused. */
  flip(x, y) {
    const reason = refusal(this.state, x, y);
    if (!reason) this.#moveTo(flip(this.state, x, y));
    return reason;
  }

  step() {
    if (isDone(this.state)) return;
    this.#moveTo(step(this.state));
    this.record.push(figures(this.state));
  }

  undo() {
    this.state = this.earlier.pop() ?? this.state;
    this.record.length = this.state.generation + 1;
  }

  #moveTo(state) {
    this.earlier = [...this.earlier.slice(1 - UNDO_LIMIT), this.state];
    this.state = state;
  }
}
