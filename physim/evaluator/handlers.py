"""What each tool does. A method has its tool's name, and gets the arguments in their clean form."""

from collections.abc import Callable, Collection
from dataclasses import asdict, replace
from typing import Any

from physim.arrays import Singles
from physim.evaluator.lab import dry_run, hints
from physim.evaluator.lab.analysis import Analysis
from physim.evaluator.lab.backtest import backtest
from physim.evaluator.lab.session import ExperimentSession
from physim.evaluator.lab.steering import code_seed
from physim.evaluator.scores.exploration import explored_at
from physim.evaluator.scores.grading import Submissions, grade
from physim.evaluator.scores.report import Report
from physim.evaluator.transcript import Entry, pack_dials, unpack_dials
from physim.evaluator.truth import TruthCache
from physim.interface import tools
from physim.interface.answers import check_id, parse_answers
from physim.interface.compact import contract_pages
from physim.interface.contracts import Contract, Contracts
from physim.interface.lenient import Refusal, described
from physim.interface.limits import public_limits
from physim.interface.observe import DECIMALS, Observe, parse_observe
from physim.interface.program import DialRows, check_length, parse_program
from physim.interface.tools import EpisodePhase, Message
from physim.sandbox import Sandbox


class Handlers:
    """Each returns an entry for the transcript, or raises a `Refusal` having changed nothing."""

    def __init__(
        self,
        truth_cache: TruthCache,
        sandbox: Sandbox,
        budget: int,
        tools_off: Collection[str],
        call_from_code: Callable[[list[Message]], list[Message]],
    ) -> None:
        self.phase: EpisodePhase = "exploring"
        self.report: Report | None = None
        self.session = ExperimentSession(truth_cache.world, budget)
        self.analysis = Analysis(sandbox, code_seed(truth_cache.world, "analysis"))
        self._truth_cache, self._world, self._sandbox = truth_cache, truth_cache.world, sandbox
        self._budget, self._tools_off, self._call_from_code = budget, tools_off, call_from_code
        self._contracts = Contracts([], [])
        self._submissions = Submissions()
        self._from_theory: set[int] = set()

    def status(self, page: int = 1) -> Entry:
        world, grammar = self._world, self._truth_cache.grammar
        reply: Message = {
            "phase": self.phase,
            "dials": world.dials,
            "gauges": world.gauges,
            "budget_left": self.session.budget_left,
            "reset_cost": tools.RESET_COST,
            "experiments": len(self.session.experiments),
            "analysis_seconds_left": round(self.analysis.seconds_left, 1),
            "tools_off": list(self._tools_off),
            "limits": public_limits() | {"code": asdict(self._sandbox.limits)},
        }
        if self.phase == "exploring":
            reply["sample_contracts"] = hints.sample_contracts(grammar, world.dials, world.gauges)
            if "answer_prep" not in self._tools_off:
                reply["sample_preparations"] = hints.sample_preparations(grammar, world.gauges)
        if self.phase == "answering":
            reply |= self._contracts.to_json() | {"open": self._open_ids()}
            if page > 1:  # Every client gets all the contracts. `for_model` picks the page.
                if page > (count := len(contract_pages(reply))):
                    raise Refusal(f"page: the last page of the contracts is {count}.")
                reply["page"] = page
        return Entry(reply=reply)

    def run(self, program: Any, observe: Any = None) -> Entry:
        checked = parse_program(program, self._world.dials, self.session.budget_left)
        wanted = parse_observe(observe, self._world.gauges)
        reply = self._ran(self.session.run(checked.expand()), wanted, checked.clipped)
        return Entry(request={"program": checked.to_json(), "observe": asdict(wanted)}, reply=reply)

    def run_policy(self, code: str, t: int, observe: Any = None) -> Entry:
        check_length(t, self.session.budget_left, "t")
        wanted = parse_observe(observe, self._world.gauges)
        run = self.session.steer(self._sandbox, code, t)
        reply = self._ran(run.gauges, wanted, run.clipped) | {"printed": run.printed}
        if run.error:
            reply = tools.failure("policy_failed", str(run.error), run.error.line) | reply
        request = {"code": code, "t": t, "observe": asdict(wanted)}
        return Entry(request=request, reply=reply, dials=pack_dials(run.dials))

    def reset(self) -> Entry:
        self.session.reset()
        return Entry(request={}, reply={"budget_left": self.session.budget_left})

    def readings(
        self, experiment: int, start: int = 0, stop: int | None = None, observe: Any = None
    ) -> Entry:
        if experiment >= (count := len(self.session.experiments)):
            fix = f"Use one from 0 to {count - 1}." if count else "You have run none."
            raise Refusal(f"experiment: there is none numbered {described(experiment)}. {fix}")
        gauges = self.session.experiments[experiment].gauges
        stop = min(stop or len(gauges), len(gauges))
        if start >= stop:
            raise Refusal(
                f"start: must be before tick {stop:,}, where the range stops. Experiment "
                f"{experiment} has {len(gauges):,} ticks, counted from 0."
            )
        wanted = parse_observe(observe, self._world.gauges)
        span = {"experiment": experiment, "start": start, "stop": stop}
        facts = {"ticks": len(gauges), "budget_left": self.session.budget_left}
        reply = span | facts | wanted.report(gauges[start:stop])
        return Entry(request=span | {"observe": asdict(wanted)}, reply=reply)

    def analyse(self, code: str) -> Entry:
        result, note = self.analysis.run(code, self.data())
        reply: Message = {"printed": result.printed} | ({"note": note} if note else {})
        if result.error:
            reply = tools.failure("analysis_failed", str(result.error), result.error.line) | reply
        if result.calls:
            reply["calls"] = self._call_from_code(result.calls)
        return Entry(request={"code": code}, reply=reply, seconds=round(result.seconds, 2))

    def test_theory(self, code: str) -> Entry:
        if not self.session.experiments:
            raise Refusal("test_theory: you have run no experiment to test it on.")
        reply = backtest(self._sandbox, code, self.session.experiments)
        return Entry(request={"code": code}, reply=reply)

    def ready(self, confirm: bool = False) -> Entry:
        left = self.session.budget_left
        if not confirm and self._budget - left < tools.CONFIRM_BELOW_SHARE * self._budget:
            raise Refusal(
                f"ready: ends the experiments for good, and {left:,} of {self._budget:,} ticks "
                'are left. To go on, send "confirm": true.',
                "needs_confirm",
            )
        self._contracts, self.phase = self._truth_cache.contract_set().contracts, "answering"
        if "answer_prep" in self._tools_off:
            self._contracts = replace(self._contracts, preparations=[])
        return Entry(request={"confirm": confirm}, reply=self._contracts.to_json())

    def answer(self, answers: Any = None, from_theory: bool = False) -> Entry:
        contracts = self._contracts.predictions
        if from_theory and self._submissions.theory is None:
            raise Refusal("from_theory: you have submitted no theory. Call submit_theory first.")
        if answers is None and not from_theory:
            raise Refusal("answer: needs the key 'answers', with at least one answer")
        parsed = {} if answers is None else parse_answers(answers, range(len(contracts)))
        deferred = {c.id for c in contracts if from_theory and c.id not in parsed}
        self._submissions.answers |= parsed
        self._from_theory = (self._from_theory | deferred) - parsed.keys()
        reply: Message = {
            "received": hints.receipt(parsed, len(deferred), len(self._open_ids())),
            "accepted": [*parsed, *sorted(deferred)],
            **self._still_open(),
        }
        if unused := sorted({key for answer in parsed.values() for key in answer.unused_keys}):
            reply["note"] = (
                f"Not scored: {', '.join(unused)}. The first of samples, quantiles and mean counts."
            )
        if warning := hints.warning(parsed, contracts, self.session.experiments):
            reply["warning"] = warning
        request = {"answers": [{"id": id, **answer.to_json()} for id, answer in parsed.items()]}
        return Entry(request=request | ({"from_theory": True} if from_theory else {}), reply=reply)

    def answer_prep(self, id: int, code: str) -> Entry:
        contracts = {contract.id: contract for contract in self._contracts.preparations}
        ticks, world = contracts[check_id(id, "id", contracts)].ticks, self._world
        printed = dry_run.try_policy(self._sandbox, code, ticks, world.dials, world.gauges)
        self._submissions.policies[id] = code
        reply = {"accepted": [id], **self._still_open(), "printed": printed}
        return Entry(request={"id": id, "code": code}, reply=reply)

    def submit_theory(self, code: str) -> Entry:
        dials = self._dials_of(self._contracts.predictions[0])
        printed = dry_run.try_theory(self._sandbox, code, dials, self._world.gauges)
        self._submissions.theory = code
        return Entry(request={"code": code}, reply={"accepted": True, "printed": printed})

    def finish(self) -> Entry:
        report = grade(self._truth_cache, self._sandbox, self._submissions)
        # The theory's forecasts begin from readings that the agent has not paid for, so they are
        # made only now, when nothing that it learns can change a score.
        questions = [
            report.theory.seen[id] if report.theory and id in self._from_theory else question
            for id, question in enumerate(report.questions)
        ]
        preparations = report.preparations if self._contracts.preparations else []
        mechanisms = [control.name for control in report.controls]
        shown = explored_at(self._world, mechanisms, self.session.stretches())
        report = replace(report, questions=questions, preparations=preparations, explored_at=shown)
        self.report = report
        self.phase = "finished"
        self.analysis.close()
        scores = {question.contract.id: question.skill for question in report.questions}
        scores |= {result.contract.id: result.share for result in report.preparations}
        by_contract = {str(id): round(score, DECIMALS) for id, score in scores.items()}
        reply = {"score": asdict(report.score), "by_contract": by_contract}
        return Entry(request={}, reply=reply, result=report.summary())

    def redo(self, name: str, given: Message, recorded: Entry) -> Message:
        """A recorded call again, without running the agent's code. Returns what it can check."""
        if name == "run_policy":
            rows = unpack_dials(recorded.dials or "", self._world.dials, self.session.budget_left)
            wanted = parse_observe(given.get("observe"), self._world.gauges)
            return self._ran(self.session.run(rows), wanted)
        if name == "answer_prep":
            id = check_id(given["id"], "id", [c.id for c in self._contracts.preparations])
            self._submissions.policies[id] = given["code"]
        elif name == "submit_theory":
            self._submissions.theory = given["code"]
        elif name == "analyse":
            self.analysis.recall(recorded.seconds or 0.0)
        elif name == "finish":
            self.phase = "finished"
        elif name != "test_theory":
            return dict(getattr(self, name)(**given).reply)
        return {}

    def data(self) -> dict[str, list[Message]]:
        """All that the agent has paid for or been shown, with dials and gauges as arrays."""
        data = {"experiments": [vars(experiment) for experiment in self.session.experiments]}
        if self.phase != "exploring":
            predictions = self._contracts.predictions
            data["contracts"] = [asdict(c) | {"dials": self._dials_of(c)} for c in predictions]
            data["preparations"] = [asdict(contract) for contract in self._contracts.preparations]
        return data

    def _ran(self, gauges: Singles, wanted: Observe, clipped: bool = False) -> Message:
        reply: Message = {"ticks_run": len(gauges), "budget_left": self.session.budget_left}
        if len(gauges):
            reply["experiment"] = len(self.session.experiments) - 1
        if clipped:
            reply["clipped"] = "Some dials were outside [-1, 1], and were clipped."
        return reply | wanted.report(gauges)

    def _open_ids(self) -> list[int]:
        answered = self._submissions.answers.keys() | self._from_theory
        return [c.id for c in self._contracts.predictions if c.id not in answered]

    def _still_open(self) -> Message:
        policies = self._submissions.policies
        preparations = [c.id for c in self._contracts.preparations if c.id not in policies]
        return {"open": self._open_ids(), "open_preparations": preparations}

    def _dials_of(self, contract: Contract) -> DialRows:
        return self._world.expand(contract.program)
