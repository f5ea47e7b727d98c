# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs simulated cases, with adaptive and with their baselines."""

import argparse
import json
import math
import re
from dataclasses import replace

from sim_cases import BASELINES
from sim_targets import PAUSES, Case, Figure, Target
from simulator import TOP, Result, start

STORED_BASELINES = TOP / "selftests/tools/sim/baselines.json"

Constants = dict[str, int]
# Each measure's value.
Values = dict[str, float]


class Baselines:
    """Their figures, by command line. They do not depend on the law, so a file may keep them."""

    def __init__(self, stored: bool) -> None:
        self.values: dict[str, Values] = json.loads(STORED_BASELINES.read_text()) if stored else {}

    @staticmethod
    def commands(case: Case) -> dict[str, list[Target]]:
        """With the targets that refer to each."""
        commands: dict[str, list[Target]] = {}
        for target in case.targets:
            for name in target.baselines:
                for options in BASELINES[name].values():
                    commands.setdefault(f"{case.arguments} {options}", []).append(target)
        return commands

    def run_missing(self, cases: list[Case]) -> None:
        runs = [(command, targets, start(command))
                for case in cases for command, targets in self.commands(case).items()
                if any(target.measure.name not in self.values.get(command, {}) for target in targets)]
        for command, targets, run in runs:
            self.values[command] = {target.measure.name: target.measure.of(run.result())
                                    for target in targets}

    def store(self, cases: list[Case]) -> None:
        lines = [f"{json.dumps(command)}: {json.dumps(self.values[command])}"
                 for case in cases for command in self.commands(case)]
        STORED_BASELINES.write_text("{\n" + ",\n".join(lines) + "\n}\n")

    def best_setting(self, case: Case, name: str) -> tuple[str, Values]:
        """One setting serves a whole case: that with the least product of its times."""
        settings = {f"{name} {setting}".strip(): self.values[f"{case.arguments} {options}"]
                    for setting, options in BASELINES[name].items()}
        return min(settings.items(), key=lambda setting: math.prod(
            value for measure, value in setting[1].items() if measure != PAUSES.name))

    def judge(self, case: Case, back_end: str, target: Target, result: Result) -> Figure:
        measure = target.measure
        figure = Figure(case, back_end, target, measure.of(result), measure.limit(result))
        if not target.baselines:
            return figure
        name, values = (max if measure.high_is_good else min)(
            (self.best_setting(case, name) for name in target.baselines),
            key=lambda setting: setting[1][measure.name])
        return replace(figure, baseline=name, reference=values[measure.name])


def measure_cases(cases: list[Case], baselines: Baselines, constants: Constants) -> list[Figure]:
    overrides = "".join(f" --constant {name}={value}" for name, value in constants.items())
    runs = [{back_end: start(f"{case.arguments}{overrides} {options}")
             for back_end, options in case.back_ends.items()} for case in cases]
    baselines.run_missing(cases)
    return [baselines.judge(case, back_end, target, run.result())
            for case, by_back_end in zip(cases, runs) for target in case.targets
            for back_end, run in by_back_end.items()]


def assignment(text: str) -> tuple[str, int]:
    name, _, value = text.partition("=")
    return name, int(value)


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_choices(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("constants", nargs="*", type=assignment, metavar="NAME=VALUE",
                        help="in place of a constant in lib/law/constants.h")
    parser.add_argument("--match", type=pattern, default="", metavar="REGEX",
                        help="picks by 'GROUP: CASE: BACK END', such as 'incasts.*library'")
    parser.add_argument("--quick", action="store_true", help="leave out the slow cases")


def chosen(cases: list[Case], parser: argparse.ArgumentParser,
           options: argparse.Namespace) -> list[Case]:
    cases = [replace(case, back_ends={name: arguments for name, arguments in case.back_ends.items()
                                      if options.match.search(f"{case.group}: {case.name}: {name}")})
             for case in cases if not (options.quick and case.slow)]
    if not any(case.back_ends for case in cases):
        parser.error(f"no case matches '{options.match.pattern}'")
    return [case for case in cases if case.back_ends]
