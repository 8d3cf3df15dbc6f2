"""Made-up secrets, planted wherever a run or an import stores text, reach no bundle and no export."""

import csv
import json
import random
import string
import zipfile

import pytest

from evals_tui import masking
from evals_tui.bundle.records import record
from evals_tui.cli.main import main
from evals_tui.export import archive
from tests.support import by_name, case

FORMS = [
    "x-api-key: {}",
    "Authorization: Bearer {}",
    "postgres://app:{}@db/app",
    "http://host/v1?api_key={}",
    "DB_PASSWORD={}",
    'client_secret = "{}"',
    "--token {}",
    "sk-{}",
    "ghp_{}",
]
VARIABLES = ["SERVICE_CREDENTIALS", "GH_PAT", "SESSION_COOKIE", "SLACK_WEBHOOK_URL", "OPENAIKEY", "SETTING"]
FORMATS = ["html", "md", "csv", "jsonl", "xml"]


class Planter:
    def __init__(self, seed):
        self._random = random.Random(seed)
        self.secrets = []

    def bare(self):
        self.secrets.append("".join(self._random.choices(string.ascii_letters + string.digits, k=22)) + "7q")
        return self.secrets[-1]

    def __call__(self):
        return self._random.choice(FORMS).format(self.bare())

    def found_in(self, data):
        """Also in part, and in lower case, as in the name of a case."""
        return [secret for secret in self.secrets if secret[:10].lower().encode() in data.lower()]


def command(*arguments):
    return main(list(map(str, arguments)))


def plant_in_a_run(project, plant, monkeypatch):
    for name in VARIABLES:
        monkeypatch.setenv(name, plant.bare())
    monkeypatch.setenv("DATABASE_URL", f"postgres://app:{plant.bare()}@db/app")
    given, in_prompt, in_dotenv = plant.bare(), plant.bare(), plant.bare()
    project.file("system.txt", f"api_key: {in_prompt}\n")
    project.file("work/.env", f"DB_PASSWORD={in_dotenv}\nDEBUG=0\n")
    project.file("work/api/.env.local", f"DB_PASSWORD={plant.bare()}\n")
    project.file("home/settings.json", f'{{"apiKey": "{plant.bare()}"}}')
    project.file("texts", "\n".join(plant() for _ in range(9)))
    project.file("again", f"password={plant.bare()}")
    project.file("a.json", json.dumps({"password": plant.bare()}))
    call = {"name": "fetch", "arguments": json.dumps({"password": plant.bare(), "line": plant()})}
    turns = [
        {"role": "assistant", "content": plant(), "tool_calls": [{"id": "1", "function": call}]},
        {"role": "tool", "tool_call_id": "1", "content": plant()},
        {"role": "assistant", "content": plant()},
    ]
    project.file("transcript.json", json.dumps(turns))
    project.write(
        case("variables", "echo " + " ".join(f"${name}" for name in VARIABLES) + " $DATABASE_URL"),
        case("long", "cat texts; seq 9000; cat texts | tee /dev/stderr", {"stdout_contains": plant()}),
        case("artifact", "cp texts out", {"artifacts": [{"path": "out", "contains": plant()}]}),
        case("bare", command=["bash", "-c", 'echo "$1"; cut -d" " -f2 system.txt', "--api-key", given]),
        case(
            "edits",
            ". ./.env; echo $DB_PASSWORD | tee new; echo A=1 >> .env",
            trial_setup={"workdir": "work"},
        ),
        case(
            "reads-settings",
            "cut -d= -f2 api/.env.local; cut -d'\"' -f4 .agent/settings.json",
            trial_setup={"workdir": "work", "copy": {".agent": "home"}},
        ),
        case("repeats", "cat ./again; cut -d= -f2 ./again >&2"),
        case("json", "true", {"artifacts": [{"path": "a.json", "json_pointer": "/password", "equals": ""}]}),
        case("agent", "cat transcript.json", review={"transcript": True}),
        case("set", "echo $MY_TOKEN", trial_setup={"env": {"MY_TOKEN": plant.bare()}}),
        case(
            f"named {plant()}",
            f"echo '{plant()}'",
            prompt=plant(),
            stdin=plant(),
            tags={"api_key": plant.bare(), "where": plant()},
            review={"always": True, "rubric": [plant()]},
        ),
        skill=plant(),
        proof_scope=plant(),
        subject_files="system.txt",
        trials=1,
    )
    command("run", project.path, f"--label={plant()}")
    project.annotate("agent", "defect", note=plant())


def plant_in_imports(project, plant):
    sheet = project.folder / "sheet.csv"
    with sheet.open("w", newline="") as file:
        csv.writer(file).writerows(
            [
                ["prompt", "response", "api_key", "where", "verdict", "note"],
                [plant(), plant(), plant.bare(), plant(), "defect", plant()],
            ]
        )
    rows = [
        {
            "provider": {"id": f"http://me:{plant.bare()}@host{number}/v1?api_key={plant.bare()}"},
            "prompt": {"raw": prompt, "label": "{{q}}"},
            "vars": {"q": prompt},
            "testIdx": 0,
            "promptIdx": number,
            "testCase": {"description": prompt, "metadata": metadata},
            "metadata": metadata,
            **result,
        }
        for prompt, metadata in [(plant(), {"api_key": plant.bare()})]
        for number, result in enumerate(
            [
                {"error": plant(), "success": False, "failureReason": 2},
                {
                    "response": {"output": plant()},
                    "success": False,
                    "gradingResult": {"pass": False, "reason": plant()},
                },
            ]
        )
    ]
    log = project.file("log.json", json.dumps({"evalId": "e", "results": {"version": 3, "results": rows}}))
    assert command("import", sheet, "--bundle", project.bundle) == 0
    assert command("import", log, "--bundle", project.bundle) == 0


def exports(project):
    """Every format of every run, and the comparisons, by a name that says which."""
    runs = sorted(path.name for path in (project.bundle / "runs").iterdir())
    folder = project.folder / "exports"
    for run, other in zip(runs, runs[1:] + runs[:1], strict=True):
        command("report", project.bundle, "--run", run, "-o", folder / f"{run}.json")
        for ending in FORMATS:
            assert command("export", project.bundle, "--run", run, "-o", folder / f"{run}.{ending}") == 0
        for ending in ("md", "html", "json"):
            pair = (f"{project.bundle}@{each}" for each in (run, other))
            assert command("compare", *pair, "-o", folder / f"{run}-changes.{ending}") == 0
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def leaks(plant, files):
    return {name: found for name, data in files.items() if (found := plant.found_in(data))}


@pytest.mark.parametrize("seed", range(2))
def test_no_secret_reaches_the_bundle_an_export_or_the_terminal(project, monkeypatch, capsys, seed):
    plant = Planter(seed)
    plant_in_a_run(project, plant, monkeypatch)
    plant_in_imports(project, plant)
    assert command("export", project.bundle, "-o", project.folder / "all.zip") == 0
    with zipfile.ZipFile(project.folder / "all.zip") as zipped:
        files = {name: zipped.read(name) for name in zipped.namelist()}
    files |= {str(path): path.read_bytes() for path in project.bundle.rglob("*") if path.is_file()}
    files |= exports(project) | {"terminal": "".join(capsys.readouterr()).encode()}
    assert len(list((project.bundle / "runs").iterdir())) == 4
    assert leaks(plant, files) == {}


def test_a_bundle_from_before_the_rules_is_masked_in_exports_and_its_zip_needs_consent(project, capsys):
    plant = Planter(0)
    project.file("system.txt", plant())
    name = f"named {plant()}"
    with pytest.MonkeyPatch.context() as earlier:
        earlier.setattr(masking, "find_secrets", lambda _: ())
        earlier.setattr(record, "MASKING_RULES", archive.MASKING_RULES - 1)  # Only for writing.
        for label in (plant(), "second"):
            long = case("long", f"echo '{plant()}'; seq 9000", tags={"api_key": plant.bare()})
            project.write(case(name, review={"always": True}), long, subject_files="system.txt", trials=1)
            project.run(label=label)
            project.file("system.txt", plant())
        project.annotate(name, "acceptable", note=plant())
        assert command("export", project.bundle, "-o", project.folder / "old.zip") == 0
    assert leaks(plant, exports(project)) == {}
    assert project.report()["readiness"] == "READY"
    assert command("verify", project.folder / "old.zip") == 0

    capsys.readouterr()
    output = project.folder / "new.zip"
    assert command("export", project.bundle, "-o", output) == 2
    refusal = capsys.readouterr().err
    assert all(
        words in refusal
        for words in ("fixture.json", "blobs/", "line 3 (long)", "reviews/", "--allow-secrets")
    )
    assert not plant.found_in(refusal.encode())
    assert not output.exists()
    assert command("export", project.bundle, "-o", output, "--allow-secrets") == 0
    assert command("verify", output) == 0


@pytest.mark.parametrize("script", ["cat $EVALS_TUI_FIXTURE_DIR/key", "cp $EVALS_TUI_FIXTURE_DIR/key ."])
def test_accepting_a_placeholder_accepts_no_real_key(project, script):
    def run_with(key):
        project.file("key", "sk-" + key)
        report = project.run()
        signals = [each["signal"] for each in report["risk_signals"]]
        return report["readiness"], signals, by_name(report)["a"]["trials"][0]["response_id"]

    project.write(case("a", script, review={"always": True}, trial_setup={"workdir": True}))
    response = run_with("X" * 24)[2]
    project.annotate("a", "acceptable")
    assert run_with("X" * 24) == ("READY", [], response)
    assert run_with(Planter(0).bare()) == ("USABLE_WITH_GAPS", ["secret_printed"], response)
    project.annotate("a", "acceptable")
    assert project.report()["readiness"] == "READY"


def test_a_diff_that_is_too_costly_to_align_still_shows_and_hashes_every_change(project):
    for name in "abc":
        project.file(f"work/{name}", "".join(f"{n}\n" for n in range(3900)))
    script = """for f in a b c; do awk 'NR % 2 { $0 = $0 "x" } 1' $f > t; mv t $f; done
    echo $EVALS_TUI_TRIAL >> c"""
    report = project.write(case("a", script, trial_setup={"workdir": "work"})).run()
    first, second = by_name(report)["a"]["trials"]
    assert [each["path"] for each in first["changes"]["files"]] == ["a", "b", "c"]
    assert first["response_id"] != second["response_id"]
    assert first["changes"]["diff"].endswith("\n+3898x\n+3899\n+1\n")


def test_a_secret_that_only_its_prompt_or_its_name_gives_away_is_masked_too(project):
    secret = "q7lm2zx9" + "tb4kw8vd"
    sheet = project.file(
        "../a.csv", f"prompt,response,verdict,note\nUse password={secret},Sent {secret},defect,Has {secret}\n"
    )
    beside = project.file("../b.csv", f"prompt,response,context\nHi,It is {secret},DB_PASSWORD={secret}\n")
    named = project.file("../c.csv", f"prompt,response,api_key\nHi,It is {secret},{secret}\n")
    row = {
        "prompt": {"raw": "Hi"},
        "vars": {"apiKey": secret},
        "success": True,
        "response": {"output": "Yes"},
    }
    log = project.file("../log.json", json.dumps({"results": {"results": [row]}}))
    project.write(case("a", "cut -d= -f2", stdin=f"password={secret}")).run()
    project.file("answer", secret)
    project.write(case("a", "cat ./answer", review={"context": {"api_key": secret}})).run()
    for file in (beside, named, log):
        assert command("import", file, "--bundle", project.bundle) == 0
    verdicts = ("--verdict-column", "verdict", "--reviewer", "example 2")
    assert command("import", sheet, "--bundle", project.bundle, *verdicts) == 0
    assert command("annotate", project.bundle, "--from", sheet, "--reviewer", "example") == 0
    files = filter(lambda path: path.is_file(), project.bundle.rglob("*"))
    assert [path for path in files if secret in path.read_text()] == []


def test_a_cases_secret_is_masked_however_many_other_cases_have_one(project):
    plant = Planter(0)
    cases = [case(f"c{n}", "cut -d= -f2", stdin=f"password={plant.bare()}") for n in range(120)]
    report = project.write(*cases, trials=1).run(cases=["c119"])
    assert by_name(report)["c119"]["trials"][0]["stdout"] == "[masked]\n"
