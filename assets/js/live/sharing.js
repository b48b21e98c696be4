// From page to Python: the run so far as a share link, and as a file.

import { copyText, partsOf, saveFile, write } from "../dom.js";
import { thousands } from "../format.js";
import { LIMITS, LinkError, writeLink } from "./link.js";

const ALTERED_FORMAT = 1;

/** Taking a run pauses it, so that what is taken is what is on show. */
export function offerSharing(root, live) {
  const { share, download, link, taken, asDrawn, asAltered } = partsOf(root);
  const fileName = () => (live.run.log.isAltered ? asAltered : asDrawn).dataset.file;
  const clear = () => {
    link.hidden = true;
    taken.textContent = "";
    taken.classList.remove("problem");
  };
  const offer = (take) => async () => {
    live.pacer.pause();
    clear();
    const { log } = live.run;
    try {
      if (!log.ticks) throw new LinkError("Nothing has happened yet. Press Play first.");
      taken.textContent = await take(log, `${thousands(log.ticks)} ticks`);
    } catch (error) {
      if (!(error instanceof LinkError)) throw error;
      taken.textContent = error.message;
      taken.classList.add("problem");
    }
  };
  live.addEventListener("move", clear);
  live.addEventListener("draw", () => {
    const { isAltered } = live.run.log;
    [asDrawn.hidden, asAltered.hidden] = [isAltered, !isAltered];
    write(download, `Save ${fileName()}`);
  });
  share?.addEventListener(
    "click",
    offer(async (log, length) => {
      link.value = new URL(await writeLink(live.world, log), location.href);
      link.hidden = false;
      link.select();
      const isCopied = await copyText(link.value);
      return `${isCopied ? "The link is copied" : "Copy the link from the box"}. It replays your ${length}.`;
    }),
  );
  download.addEventListener(
    "click",
    offer((log, length) => {
      saveFile(fileName(), fileOf(log));
      return `Saved your ${length} as ${fileName()}.`;
    }),
  );
}

function fileOf({ program, parts, isAltered }) {
  if (program.length > LIMITS.segments) {
    const most = thousands(LIMITS.segments);
    throw new LinkError(`The dials changed over ${most} times, more than a program may hold.`);
  }
  const list = (items) => `[\n${items.map((item) => `  ${JSON.stringify(item)}`).join(",\n")}\n]`;
  return isAltered
    ? `{"format": ${ALTERED_FORMAT}, "parts": ${list(parts)}}\n`
    : `${list(program)}\n`;
}
