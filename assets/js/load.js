// Fetching what a widget needs.

async function fetched(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${address} answered ${response.status}`);
  return response;
}

export const loadJson = async (address) => (await fetched(address)).json();
export const loadText = async (address) => (await fetched(address)).text();

/** Promises a Response of the unzipped content. */
export const loadGzipped = async (address) =>
  new Response((await fetched(address)).body.pipeThrough(new DecompressionStream("gzip")));

/** Promises the module that this text states. */
export function importSource(source) {
  const address = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  return import(address).finally(() => URL.revokeObjectURL(address));
}

let plotly;

/** plotly.js is nearly 5 MB, so it loads once, when the first figure asks for it. */
export function loadPlotly() {
  plotly ??= new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = new URL("../plotly.min.js", import.meta.url);
    script.onload = () => resolve(globalThis.Plotly);
    script.onerror = () => reject(new Error("plotly.js did not arrive"));
    document.head.append(script);
  });
  return plotly;
}
