"""Runs the benchmarks, each on a cluster of its own, and prints the medians and how they stand to the targets.

Nothing else should run on the machine meanwhile.
"""

import argparse
import json
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median

import rig
from results import plot, table

samples = defaultdict(list)


def collect(script, *arguments, **kind_of_cluster):
    with rig.cluster(**kind_of_cluster):
        for figures in rig.inside(script, *arguments):
            rig.report(figures)
            for name, value in figures.items():
                samples[name].append(value)


def bursts(rounds):
    def each(label, *subjects):
        return [partial(collect, "bursts.py", subject, label, tuned=label == "tuned") for subject in subjects] * rounds

    cron_jobs = each("stock", "cronjob") + each("tuned", "cronjob")
    rig.in_the_gaps(
        cron_jobs, each("stock", "trigger", "bare", "bare-same") + each("tuned", "trigger"), lead=12, gap=22
    )


SUITES = {
    "bursts": bursts,
    "turns": lambda rounds: collect("turns.py", rounds, 1, 20, node=True),
    "scale": lambda rounds: collect("scale.py", rounds, 1000, 10_000),
    "interfaces": lambda rounds: collect("interfaces.py", rounds),
    "history": lambda rounds: collect("history.py"),
    "webhooks": lambda rounds: [collect("webhooks.py") for _ in range(rounds)],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}; default: all")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--plot", type=Path, help="where to write an SVG of the comparisons with CronJob")
    options = parser.parse_args()
    if unknown := set(options.suites) - SUITES.keys():
        parser.error(f"no such suite: {', '.join(unknown)}")
    for suite in options.suites or SUITES:
        SUITES[suite](options.rounds)
    medians = {name: round(median(values), 2) for name, values in sorted(samples.items())}
    print(json.dumps(medians, indent=1), table(medians), sep="\n")
    if options.plot:
        options.plot.write_text(plot(medians))


if __name__ == "__main__":
    main()
