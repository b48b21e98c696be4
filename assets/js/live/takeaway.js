// From page to Python: the run so far as a share link, and as a program file.

import { LIMITS, LinkError, writeLink } from "./link.js";
import { partsOf, thousands } from "./words.js";

/** Taking a run pauses it, so that what is taken is what is on show. */
export function offerTakeaway(root, bench) {
  const { share, download, link, taken } = partsOf(root);
  const offer = (take) => async () => {
    bench.pacer.pause();
    const { program, ticks } = structuredClone({ ...bench.run.journal });
    link.hidden = true;
    taken.classList.remove("problem");
    try {
      if (!ticks) throw new LinkError("Nothing has happened yet. Press Play first.");
      taken.textContent = await take(program, `${thousands(ticks)} ticks`);
    } catch (error) {
      if (!(error instanceof LinkError)) throw error;
      taken.textContent = error.message;
      taken.classList.add("problem");
    }
  };
  share.addEventListener(
    "click",
    offer(async (program, length) => {
      link.value = new URL(await writeLink(bench.world, program), location.href);
      link.hidden = false;
      link.select();
      return `${await copied(link.value)} It replays your ${length}.`;
    }),
  );
  download.addEventListener(
    "click",
    offer((program, length) => {
      save(download.dataset.file, program);
      return `Saved your ${length} as ${download.dataset.file}.`;
    }),
  );
}

async function copied(text) {
  try {
    await navigator.clipboard.writeText(text);
    return "The link is copied.";
  } catch {
    return "Copy the link from the box.";
  }
}

function save(name, program) {
  if (program.length > LIMITS.segments) {
    const most = thousands(LIMITS.segments);
    throw new LinkError(`The dials changed over ${most} times, more than a program may hold.`);
  }
  const lines = program.map((segment) => `  ${JSON.stringify(segment)}`);
  const file = new Blob([`[\n${lines.join(",\n")}\n]\n`], { type: "application/json" });
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
