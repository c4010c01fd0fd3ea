"""What a check found."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, NamedTuple

ASPECTS = {
    "arithmetic": "arithmetic",
    "learner": "weak learner",
    "vote": "final vote",
    "edge_cases": "edge cases",
}
EXIT_CODES = {"conforms": 0, "fault": 1, "unreadable": 2, "too_little": 3}


class Cause(NamedTuple):
    name: str
    clause: str
    advice: str


@dataclass(frozen=True)
class Fault:
    name: str
    clause: str  # its id in the spec
    step: str  # "round 2", "member 0, node 4", "the final vote"
    what: str  # "the error"
    expected: Any
    found: Any
    cause: str
    round: int | None = None  # from 1
    input: dict[str, Any] | None = None  # where the checker ran the implementation itself

    def __str__(self) -> str:
        lines = [
            f"{self.step}, {self.clause}: {self.what} should be {_shown(self.expected)}, "
            f"but is {_shown(self.found)}.",
            f"Likely cause ({self.name}): {self.cause}",
        ]
        if self.input:
            lines.append("Input: " + ", ".join(f"{k} = {v}" for k, v in self.input.items()))
        return "\n".join(lines)


def fault(cause: Cause, step: str | int, what: str, expected: Any, found: Any) -> Fault:
    """A fault at a step, which is a text or the number of a round."""
    where, number = (f"round {step}", step) if isinstance(step, int) else (step, None)
    expected, found = (v.item() if hasattr(v, "item") else v for v in (expected, found))
    return Fault(cause.name, cause.clause, where, what, expected, found, cause.advice, number)


@dataclass(frozen=True)
class Finding:
    status: Literal["pass", "convention", "fault", "not_checked"]
    notes: tuple[str, ...] = ()
    fault: Fault | None = None


def passed(*notes: str, conventions: Iterable[str] = ()) -> Finding:
    named = tuple(sorted(set(conventions)))
    return Finding("convention" if named else "pass", (*notes, *named))


def failed(found: Fault) -> Finding:
    return Finding("fault", fault=found)


def not_checked(reason: str) -> Finding:
    return Finding("not_checked", (reason,))


UNSEEN = not_checked("nothing here shows it")


@dataclass(frozen=True)
class Report:
    """Four findings, and the number of rounds, members, nodes or cases that put them to a test."""

    subject: str
    informative: int
    total: int
    unit: str
    arithmetic: Finding = UNSEEN
    learner: Finding = UNSEEN
    vote: Finding = UNSEEN
    edge_cases: Finding = UNSEEN
    notes: tuple[str, ...] = field(default=())

    @property
    def faults(self) -> list[Fault]:
        findings = (getattr(self, aspect) for aspect in ASPECTS)
        return [finding.fault for finding in findings if finding.fault]

    @property
    def verdict(self) -> str:
        """Spec: CHECK-VERDICT"""
        return "fault" if self.faults else "conforms" if self.informative else "too_little"

    @property
    def ok(self) -> bool:
        return self.verdict == "conforms"

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    def __bool__(self) -> bool:
        return self.ok

    def as_dict(self) -> dict[str, Any]:
        """The report as JSON data, with non-finite numbers as text."""
        summary = {"verdict": self.verdict, "ok": self.ok, "exit_code": self.exit_code}
        return summary | asdict(self, dict_factory=lambda pairs: {k: _json(v) for k, v in pairs})

    def __str__(self) -> str:
        verdict = self.verdict.replace("too_little", "too little to judge")
        evidence = f"{self.informative} of {self.total} {self.unit} informative"
        lines = [f"{self.subject}: {verdict} ({evidence})"]
        for aspect, title in ASPECTS.items():
            finding = getattr(self, aspect)
            details = [*finding.notes, *(str(finding.fault).splitlines() if finding.fault else ())]
            lines.append(f"  {title}: {finding.status.replace('_', ' ')}")
            lines += [f"    {detail}" for detail in details]
        return "\n".join([*lines, *(f"  note: {note}" for note in self.notes)])

    __repr__ = __str__


class Sighting(NamedTuple):
    """A fault in one of several runs, with the known causes that would explain it."""

    run: int
    size: tuple[int, ...]  # rows first
    fault: Fault
    suspects: tuple[Cause, ...] = ()


def clearest(sightings: Sequence[Sighting]) -> Sighting:
    """The smallest run that shows the cause which explains the most rows.

    A tiny run fits many causes, so the name comes from all the runs together.
    """
    support: Counter[Cause] = Counter()
    for each in sightings:
        support.update(dict.fromkeys(each.suspects, each.size[0] ** 2))
    for cause, weight in support.most_common(1):
        if 3 * weight > sum(each.size[0] ** 2 for each in sightings):
            best = min((s for s in sightings if cause in s.suspects), key=lambda s: s.size)
            rivals = [c.name for c, w in support.items() if w == weight and c != cause]
            advice = cause.advice + f" These rows also fit: {', '.join(rivals)}." * bool(rivals)
            named = replace(best.fault, name=cause.name, clause=cause.clause, cause=advice)
            return best._replace(fault=named)
    return min(sightings, key=lambda each: each.size)


def _shown(value: Any) -> str:
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def _json(value: Any) -> Any:
    return str(value) if isinstance(value, float) and value - value != 0 else value
