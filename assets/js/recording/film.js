// A film that is addressed by tick.

export class Film {
  #loading;
  #isLoaded = false;
  #wanted;

  constructor(video, { stride, fps }, onChange) {
    Object.assign(this, { video, stride, fps });
    video.controls = false;
    const follow = () => {
      if (video.paused) return;
      if (!video.seeking) onChange(this.#tick);
      requestAnimationFrame(follow);
    };
    video.addEventListener("play", follow);
    video.addEventListener("pause", () => onChange(this.#wanted ?? this.#tick));
    video.addEventListener("seeked", () => {
      if (this.#wanted === this.#tick) this.#wanted = undefined;
    });
  }

  get isPlaying() {
    return !this.video.paused;
  }

  get #tick() {
    const lastFrame = Math.round(this.video.duration * this.fps) - 1;
    return Math.min(Math.floor(this.video.currentTime * this.fps), lastFrame) * this.stride;
  }

  async play() {
    await this.#load();
    this.#wanted = undefined;
    // A pause that overtakes the start of play rejects it, and that is no fault.
    await this.video.play().catch((error) => {
      if (error.name !== "AbortError") throw error;
    });
  }

  pause() {
    this.video.pause();
  }

  async seek(tick) {
    this.#wanted = tick;
    if (!this.#isLoaded) await this.#load();
    if (this.#wanted === tick) this.video.currentTime = (tick / this.stride + 0.5) / this.fps;
  }

  // Many static servers ignore range requests. A film held in memory seeks on all of them.
  #load() {
    this.#loading ??= this.#fetch().catch((error) => {
      this.#loading = undefined;
      throw error;
    });
    return this.#loading;
  }

  async #fetch() {
    const { video } = this;
    const response = await fetch(video.src);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    const address = URL.createObjectURL(await response.blob());
    await new Promise((resolve, reject) => {
      video.onloadedmetadata = resolve;
      video.onerror = () => reject(new Error("this browser cannot play H.264 video"));
      video.preload = "auto";
      video.src = address;
    });
    this.#isLoaded = true;
  }
}
