"""How often each world's law holds, and how often a draw is unhealthy, over many seeds.

python benchmarks/laws.py [WORLD ...] [--seeds 1000-1019] [--verbose]
"""

import argparse
import sys

from physim.laws import examine, law_of
from physim.presets import builtin_presets, draw_world, load_preset
from physim.schema.preset import Preset

LEAST_HOLDING = 0.9
MOST_REJECTED = 0.2


def sweep(preset: Preset, seeds: range, verbose: bool) -> bool:
    held = rejected = 0
    for seed in seeds:
        world = draw_world(preset, seed, salt="")
        verdict = examine(law_of(preset), world)
        held += verdict.holds
        rejected += world.redraws
        if verbose or not verdict.holds:
            outcome = "holds" if verdict.holds else "FAILS"
            print(f"{preset.id} seed {seed} {outcome}: {verdict.finding.summary}", file=sys.stderr)
            print(f"    control: {verdict.control.summary}", file=sys.stderr)
    draws = len(seeds) + rejected
    print(f"| {preset.id} | {held} of {len(seeds)} | {rejected} of {draws} |", flush=True)
    return held >= LEAST_HOLDING * len(seeds) and rejected <= MOST_REJECTED * draws


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worlds", nargs="*")
    parser.add_argument("--seeds", default="1000-1019", help="first-last")
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    first, _, last = arguments.seeds.partition("-")
    seeds = range(int(first), int(last or first) + 1)
    presets = [load_preset(name) for name in arguments.worlds] or builtin_presets()
    print("| World | Law holds, and vanishes in the control | Draws rejected |\n|---|---|---|")
    passed = [sweep(preset, seeds, arguments.verbose) for preset in presets]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
