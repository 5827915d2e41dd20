"""What a task's commands report, and the category that follows from it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from benchsite.checks.patterns import search
from benchsite.files.values import as_text
from benchsite.models.reply import whole_characters
from benchsite.records.outcome import Usage
from benchsite.records.task_categories import CATEGORIES

if TYPE_CHECKING:
    from benchsite.processes.launcher import Finished

PLAN = "dry-run-plan"
PATHS = (
    "artifactPath",
    "patchPath",
    "tracePath",
    "summaryPath",
    "verificationStdoutPath",
    "verificationStderrPath",
    "verificationOutputDir",
)
_FIGURES = ("wallClockMs", "totalCostUsd", "partialCorrectness", "communicationDensity")
_KEYS = {"success", "tokenUsage", "reviewCategory", "detail", *_FIGURES, *PATHS}
_IMAGE = "verifier-image"
_CANNOT_RUN = (126, 127)
_PATTERNS = {
    _IMAGE: r"(failed|unable) to (pull|find).{0,60}image|image pull|pull access denied"
    r"|manifest (for \S+ )?(unknown|not found)"
    r"|no such image|ErrImagePull|cannot connect to the docker daemon",
    "blocked-proof": r"(missing|without|no) (proof|evidence)|proof.{0,20}(missing|gap)|needs-more-work",
    "setup-harness": r"set-?up (has )?failed|(failed|error) (during|in) set-?up|(clone|checkout|bootstrap|init) failed"
    r"|failed to (clone|check ?out|prepare|set ?up)",
}


@dataclass(frozen=True)
class Report:
    """One command's, or the two joined."""

    stated: dict[str, Any] = field(default_factory=dict)
    success: bool = False
    said: str = ""
    """The last that it printed, for want of a stated `detail`."""
    timed_out: bool = False
    broke: bool = False
    """The executor could not start, or exited with an error."""

    @property
    def detail(self) -> str:
        return as_text(self.stated.get("detail")) or self.said

    @property
    def leaves_work_to_judge(self) -> bool:
        """A verifier that ran after a crash could pass on what an earlier attempt had left."""
        blocked = CATEGORIES.get(as_text(self.stated.get("reviewCategory"))) == "error"
        planned = self.stated.get("reviewCategory") == PLAN
        return not (
            self.timed_out or blocked or planned or (self.broke and "success" not in self.stated)
        )

    def overridden_by(self, verifier: "Report") -> "Report":
        own = {
            key: value
            for key, value in self.stated.items()
            if key != "reviewCategory" or value == "timeout"
        }
        if verifier.success:
            own.pop("reviewCategory", None)
        if verifier.said and not verifier.success and not self.broke:
            own.pop("detail", None)
        said = self.said if self.broke else verifier.said or self.said
        return Report(own | verifier.stated, verifier.success, said, verifier.timed_out, self.broke)

    def category(self, patterns: Mapping[str, str]) -> str:
        if stated := self.stated.get("reviewCategory"):
            return str(stated)
        if self.success or self.timed_out:
            return "solved" if self.success else "timeout"
        # A test's own output may well say "checkout failed".
        defaults = (
            _PATTERNS if self.broke or "detail" in self.stated else {_IMAGE: _PATTERNS[_IMAGE]}
        )
        for category, pattern in (*patterns.items(), *defaults.items()):
            with suppress(TimeoutError):
                if search(pattern, self.detail, "I"):
                    return category
        return "setup-harness" if self.broke else "incorrect-patch"

    def mistake(self) -> str | None:
        tokens = self.stated.get("tokenUsage", {})
        figures = {name: self.stated[name] for name in _FIGURES if name in self.stated}
        figures |= tokens if isinstance(tokens, dict) else {"tokenUsage": tokens}
        for name, value in figures.items():
            if (
                value is not None
                and not isinstance(value, dict)
                and not (type(value) in (int, float) and 0 <= value < 1e15)
            ):
                return f"{name} is {as_text(value)}, and has to be a number that is not negative"
        if not isinstance(self.stated.get("success", True), bool):
            return f"success is {json.dumps(self.stated['success'])}, and has to be true or false"
        if as_text(category := self.stated.get("reviewCategory", "")) not in (
            "",
            PLAN,
            *CATEGORIES,
        ):
            return f'there is no reviewCategory "{category}"'
        return None

    def usage(self) -> tuple[Usage, dict[str, float]]:
        """With its named metrics."""
        tokens = self.stated.get("tokenUsage")
        counts: dict[str, Any] = tokens if isinstance(tokens, dict) else {"total": tokens}
        counts = {
            name.lower().replace("_", "").removesuffix("tokens"): value
            for name, value in counts.items()
        }
        taken, made = (
            next(
                (int(counts[name]) for name in names if isinstance(counts.get(name), int | float)),
                None,
            )
            for names in (("input", "prompt"), ("output", "completion"))
        )
        metrics = {
            "partial_correctness": self.stated.get("partialCorrectness"),
            "communication_density": self.stated.get("communicationDensity"),
            "total_tokens": counts.get("total"),
        }
        usage = Usage(input_tokens=taken, output_tokens=made, cost=self.stated.get("totalCostUsd"))
        return usage, {
            name: value for name, value in metrics.items() if isinstance(value, int | float)
        }


def stated_report(data: Mapping[str, Any], *, success: bool = True) -> Report:
    stated = {key: value for key, value in data.items() if key in _KEYS and value is not None}
    return Report(whole_characters(stated), stated.get("success", success) is True)


def read_report(done: "Finished", *, executor: bool) -> Report:
    """A JSON object that is all of its output, or the last line."""
    if done.limit:
        return Report(said=f"still running after {done.seconds:.0f} s", timed_out=True)
    unrun = {"reviewCategory": "harness-env"} if done.code in _CANNOT_RUN and not executor else {}
    report = Report(unrun, success=not done.code)
    for text in (out := done.out.removeprefix("\ufeff").strip(), out.rpartition("\n")[2]):
        with suppress(ValueError, RecursionError):
            if isinstance(data := json.loads(text), dict) and data.keys() & _KEYS:
                report = stated_report(data, success=not done.code)
                break
    said = done.last_words(3) if done.err.strip() or not report.stated else ""
    status = f"exit status {done.code}" if done.code else ""
    return Report(report.stated, report.success, said or status, broke=executor and bool(done.code))
