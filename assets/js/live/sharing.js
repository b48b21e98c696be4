// From page to Python: the run so far as a share link, and as a program file.

import { copyText, partsOf, saveFile } from "../dom.js";
import { thousands } from "../format.js";
import { LIMITS, LinkError, writeLink } from "./link.js";

/** Taking a run pauses it, so that what is taken is what is on show. */
export function offerSharing(root, live) {
  const { share, download, link, taken } = partsOf(root);
  const offer = (take) => async () => {
    live.pacer.pause();
    const { program, ticks } = structuredClone({ ...live.run.log });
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
      link.value = new URL(await writeLink(live.world, program), location.href);
      link.hidden = false;
      link.select();
      const isCopied = await copyText(link.value);
      return `${isCopied ? "The link is copied" : "Copy the link from the box"}. It replays your ${length}.`;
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

function save(name, program) {
  if (program.length > LIMITS.segments) {
    const most = thousands(LIMITS.segments);
    throw new LinkError(`The dials changed over ${most} times, more than a program may hold.`);
  }
  const lines = program.map((segment) => `  ${JSON.stringify(segment)}`);
  saveFile(name, `[\n${lines.join(",\n")}\n]\n`);
}
