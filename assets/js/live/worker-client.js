// The page's end of the worker.

/** Starts a worker, and returns `ask(name, argument)`, which promises its reply. */
export function startWorker() {
  const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  const waiting = [];
  worker.addEventListener("message", ({ data }) => {
    const { resolve, reject } = waiting.shift();
    if ("problem" in data) reject(new Error(data.problem));
    else resolve(data.reply);
  });
  worker.addEventListener("error", () => {
    for (const { reject } of waiting.splice(0)) reject(new Error("its worker did not start"));
  });
  return (name, argument) =>
    new Promise((resolve, reject) => {
      waiting.push({ resolve, reject });
      worker.postMessage({ name, argument });
    });
}
