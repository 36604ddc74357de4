"""One check on a posterior, and how a list of them is shown."""

from collections.abc import Sequence
from typing import NamedTuple


class Finding(NamedTuple):
    """What a check measured, and what to do about it."""

    check: str
    passed: bool
    measured: str
    advice: str

    def __str__(self) -> str:
        return f"{self.check} ({'passed' if self.passed else 'FAILED'}): {self.measured} {self.advice}"


def judged(check: str, passed: bool, measured: str, if_passed: str, if_failed: str) -> Finding:
    return Finding(check, bool(passed), measured, if_passed if passed else if_failed)


def overall(findings: Sequence[Finding]) -> str:
    """The first failure's advice, if there is one."""
    failed = [finding for finding in findings if not finding.passed]
    if not failed:
        return "Every check passed: use the result as it is."
    return f"Failed: {', '.join(finding.check for finding in failed)}. {failed[0].advice}"
