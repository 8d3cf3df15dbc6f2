"""Each stated limit holds under a cap on memory."""

import json
import os
import resource
import sys

import pytest

from tests.support import case, cli

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")

MIB = 1 << 20
CAP = 160 * MIB


def capped(*arguments):
    # Each thread's own malloc arena would count against the cap without being used.
    return cli(
        *arguments,
        env=os.environ | {"MALLOC_ARENA_MAX": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
    )


def test_the_limits_of_a_fixture(project):
    huge = project.file("huge.json", "")
    os.truncate(huge, 4096 * MIB)
    words = {
        huge: "larger than the limit of 64 MiB",
        "/dev/zero": "larger than the limit of 64 MiB",
        project.file("many.json", json.dumps({"version": 2, "cases": [{}] * 100_001})): "limit is 100,000",
        project.file("deep.json", "[" * 5_000_000): "deeper than the limit of 100",
        project.write(case("a"), trials=10**9).path: "less than or equal to 10000",
    }
    done = capped("validate", *words)
    assert done.returncode == 2
    for error, expected in zip(done.stderr.split("evals-tui: ")[1:], words.values(), strict=True):
        assert expected in error


def test_a_fixture_within_the_limits_that_does_not_fit_is_a_clear_error(project):
    done = capped("validate", project.file("wide.json", "[" + "[]," * 4_000_000 + "1]"))
    assert (done.returncode, "out of memory" in done.stderr) == (2, True)


def test_the_limits_of_a_trial(project):
    os.truncate(project.file("big.json", ""), 64 * MIB + 1)
    project.write(
        case("artifact", expected={"artifacts": [{"path": "big.json", "json_pointer": "/a"}]}),
        case("output", f"head -c {CAP} /dev/zero; echo end", {"stdout_contains": "end"}),
        trials=1,
    )
    artifact, output = json.loads(capped("run", project.path, "--json").stdout)["cases"]
    assert "larger than the limit of 64 MiB" in artifact["problems"][0]
    assert output["outcome"] == "PASS"
