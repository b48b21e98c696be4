// Turns the passing of time into ticks, while the visitor has it playing and can see it.

const BATCH_MS = 30;
const MOST_TICKS = 2000;

export class Pacer {
  isPlaying = false;
  #isVisible = false;
  #isLooping = false;
  #batch = 4;
  #options;

  /**
   * `step(ticks)` runs them, and promises the milliseconds of work that they took.
   * `speed()` is in ticks a second, and may be Infinity.
   */
  constructor(element, options) {
    this.#options = options;
    new IntersectionObserver((entries) => {
      this.#isVisible = entries.at(-1).isIntersecting;
      this.#loop();
    }).observe(element);
  }

  play() {
    this.isPlaying = true;
    this.#options.onChange();
    this.#loop();
  }

  pause() {
    this.isPlaying = false;
    this.#options.onChange();
  }

  /** Animation frames stop in a hidden tab, and so does this. */
  async #loop() {
    if (this.#isLooping) return;
    this.#isLooping = true;
    let [last, owed] = [performance.now(), 0];
    try {
      while (this.isPlaying && this.#isVisible) {
        const now = performance.now();
        owed = Math.min(this.#batch, owed + (this.#options.speed() * (now - last + 1e-6)) / 1000);
        const ticks = Math.floor(owed);
        [last, owed] = [now, owed - ticks];
        await Promise.all([ticks && this.#run(ticks), new Promise(requestAnimationFrame)]);
      }
    } catch (error) {
      this.#options.onFailure(error);
    }
    this.#isLooping = false;
  }

  /** A slow device gets smaller batches, so that the dials never feel late. */
  async #run(ticks) {
    const working = await this.#options.step(ticks);
    const fits = (ticks * BATCH_MS) / Math.max(working, 0.1);
    this.#batch = Math.max(1, Math.floor(Math.min(fits, 2 * this.#batch, MOST_TICKS)));
  }
}
