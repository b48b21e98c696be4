// The two ends of a worker: the page asks, and the worker answers in order.

/** Starts a worker, and returns `ask(name, argument)`, which promises its reply. `ask.stop()` ends it. */
export function startWorker(address = new URL("worker.js", import.meta.url)) {
  const worker = new Worker(address, { type: "module" });
  const waiting = [];
  worker.addEventListener("message", ({ data }) => {
    const { resolve, reject } = waiting.shift();
    if ("problem" in data) reject(new Error(data.problem));
    else resolve(data.reply);
  });
  worker.addEventListener("error", () => {
    for (const { reject } of waiting.splice(0)) reject(new Error("its worker did not start"));
  });
  const ask = (name, argument) =>
    new Promise((resolve, reject) => {
      waiting.push({ resolve, reject });
      worker.postMessage({ name, argument });
    });
  return Object.assign(ask, { stop: () => worker.terminate() });
}

/** In a worker: replies to each message with the result of the request that it names. */
export function answerRequests(requests) {
  let queue = Promise.resolve();
  addEventListener("message", ({ data: { name, argument } }) => {
    queue = queue
      .then(async () => postMessage({ reply: await requests[name](argument) }))
      .catch((error) => postMessage({ problem: error.message }));
  });
}
