// The reward so far, against the generation.

import { colour } from "../theme.js";
import { freshContext, shown } from "./canvas.js";

const MARGIN = { top: 8, right: 6, bottom: 18 };

export function drawCurve(canvas, rewards, length) {
  const { context, width, height } = freshContext(canvas);
  const low = rewards.reduce((a, b) => Math.min(a, b), 0);
  const high = rewards.reduce((a, b) => Math.max(a, b), 0) || (low ? 0 : 1);
  const span = Math.min(length, Math.max(50, 2 * rewards.length));
  const left = 8 + Math.max(30, ...[low, high].map((end) => context.measureText(shown(end)).width));
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];

  context.fillStyle = colour("--muted");
  context.textAlign = "right";
  context.fillText(shown(high), left - 6, MARGIN.top + 4);
  context.fillText(shown(low), left - 6, bottom);
  context.fillText(`generation ${shown(span)}`, right, height - 3);
  context.fillText("0", left + 4, height - 3);
  context.strokeStyle = colour("--line");
  context.strokeRect(left, MARGIN.top, right - left, bottom - MARGIN.top);

  context.beginPath();
  rewards.forEach((reward, generation) => {
    const rise = (reward - low) / (high - low);
    context.lineTo(
      left + ((right - left) * generation) / span,
      bottom - (bottom - MARGIN.top) * rise,
    );
  });
  context.lineWidth = 2;
  context.strokeStyle = colour("--series-1");
  context.stroke();
}
