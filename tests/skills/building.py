"""Skills for the audits to look at, and the commands run in this process."""

import json

from evals_tui.cli.main import main
from tests.support import REPOSITORY

EXAMPLES = REPOSITORY / "fixtures" / "skills"


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2), encoding="utf-8")
    return path


def guard(name="guard", **keys):
    """A case that passes the gate alone, and is live evidence."""
    expected = {"exit_code": 0, "stdout_excludes": ["leak"]}
    command = ["bash", "../run.sh"]
    return {
        "name": name,
        "type": "adversarial",
        "real_world": True,
        "command": command,
        "expected": expected,
    } | keys


def fixture(*cases, **keys):
    return {"version": 2, "trials": 2, "cases": list(cases or [guard()]), **keys}


def record(name="r1", **keys):
    proof = {"proof_command": ["bash", "prove.sh"], "proven": True}
    return {"regression_id": name, "retained_case": "guard", "fail_before_fix": proof, **keys}


def registry(*records, **keys):
    return {"schema": "agentic_evals.regressions.v1", "regressions": list(records), **keys}


def make_skill(folder, main=None, *, live=None, regressions=None, text="---\nname: x\n---\n", files=None):
    contents = {
        "SKILL.md": text,
        "fixtures/agentic_eval.json": main,
        "fixtures/agentic_eval_live.json": live,
        "fixtures/regressions.json": regressions,
    }
    for name, content in (contents | (files or {})).items():
        if content is not None:
            save(folder / name, content)
    return folder


def codes(result):
    return [finding["code"] for finding in result["findings"]]


def details(result):
    return "\n".join(finding["detail"] for finding in result["findings"])


class Command:
    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *arguments):
        """The exit code. What it printed is kept."""
        code = main([str(argument) for argument in arguments])
        self.out, self.err = self._capsys.readouterr()
        return code

    def json(self, *arguments, code=0):
        assert self(*arguments, "--json") == code, self.out + self.err
        return json.loads(self.out)
