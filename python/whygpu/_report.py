"""The report as Python values. The fields are those of `whygpu --json`."""

from typing import Any, Dict, List, NamedTuple, Optional


class Fix(NamedTuple):
    summary: str
    commands: List[str]
    shell: str
    automatic: bool
    then: Optional[str]
    lines: List[str]


class Finding(NamedTuple):
    cause: str
    severity: str
    certainty: str
    framework: Optional[str]
    summary: str
    evidence: List[str]
    notes: List[str]
    fixes: List[Fix]
    package: Optional[str] = None


def _finding(fields: Dict[str, Any]) -> Finding:
    fixes = [Fix(*(fix[name] for name in Fix._fields)) for fix in fields["fixes"]]
    return Finding(*(fields[name] for name in Finding._fields))._replace(fixes=fixes)


class Report:
    """A diagnosis. It shows as the command's text, or its HTML in a notebook, and is true only if it is "ok"."""

    def __init__(self, answer: Dict[str, Any]) -> None:
        self.text: str = answer["text"].rstrip("\n")
        self.html: str = answer["html"]
        self.json: Dict[str, Any] = {name: value for name, value in answer.items() if name not in ("text", "html")}
        self.verdict: str = answer["verdict"]
        self.summary: str = answer["summary"]
        self.findings: List[Finding] = [_finding(fields) for fields in answer["findings"]]
        self.unchecked: List[str] = answer["unchecked"]

    @property
    def ok(self) -> bool:
        return self.verdict == "ok"

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return self.html
