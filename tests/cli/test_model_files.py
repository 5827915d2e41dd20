"""Models that have files of their own in models/, and the facts under `about`."""

import json

import pytest

from benchsite.project.at_commit import ProjectAtCommit
from benchsite.project.project import Project
from tests.support.schemas import misfits
from tests.support.workspace import gate_failures

DBT_FILE = "version: 2\nmodels:\n  - name: orders\n"
HYDRA_FILE = "_target_: app.Client\nbase_url: http://127.0.0.1:1/v1\n"


def project_of(workspace):
    return Project.open(workspace.path / "benchsite.yaml")


def models_of(workspace):
    return project_of(workspace).config.models


def about_of(workspace, lines):
    workspace.write("models/x.yaml", f"external: true\nabout:\n  {lines}\n")
    return models_of(workspace)["x"].about


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("released: 2025-03-14", {"released": "2025-03-14"}),
        ("parameters: 7.10", {"parameters": "7.10"}),
        ("open: yes", {"open": "yes"}),
        ("languages: [en, no]", {"languages": "en, no"}),
        ("url:", {}),
        ("license: null", {}),
        ("notes: |\n    Two\n    lines", {"notes": "Two lines"}),
        ("quantization: Q8", {"quantization": "Q8"}),
        ("url: https://example.invalid/é", {"url": "https://example.invalid/é"}),
    ],
)
def test_facts_become_text(plain, lines, expected):
    assert about_of(plain, lines) == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("url: javascript:alert(1)", '"url" must be one http or https address'),
        ("url: example.invalid", '"url" must be one http or https address'),
        ("url: https://me:secret@example.invalid", "no user or password"),
        ("URL: ftp://example.invalid", 'Write "url"'),
        ("licence: MIT", 'Write "license"'),
        ("organisation: Acme", 'Write "organization"'),
        ("submitted-by: me", 'Write "submitted_by"'),
        ("size: {total: 7}", "must be text, or a list"),
    ],
)
def test_a_bad_fact_is_refused_at_its_line(plain, line, message):
    plain.write("models/x.yaml", f"external: true\nabout:\n  {line}\n")
    error = plain("list", code=2).err
    assert 'models/x.yaml:3: model "x"' in error
    assert message in error


def test_like_works_across_files_and_merges_the_facts(plain):
    about = {"license": "MIT", "released": "2024", "submitted_by": "ann"}
    plain.write("models/z.yaml", {"like": "m", "about": about})
    plain.write("models/a.yml", "name: org/a:7b\nlike: z\nabout: {organization: B, released: }")
    models = models_of(plain)
    assert list(models) == ["m", "org/a:7b", "z"]
    assert models["org/a:7b"].about == {"license": "MIT", "organization": "B"}
    assert models["z"].about == about
    assert plain.measure("--model", "org/a:7b")["model"] == "org/a:7b"


def test_describing_a_model_or_a_judge_makes_nothing_stale(plain):
    judged = {"id": "a", "prompt": "Say 1.", "checks": [{"type": "judge", "rubric": "Is it?"}]}
    plain.write("suites/sums.yaml", {"items": [judged]})
    plain.configure({"m": {}, "j": {"role": "judge"}})
    plain.server.script = lambda request: "GRADE: C"
    plain("run")
    keys = {"about": {"license": "MIT"}, "suites": ["sums"]}
    plain.configure({"m": keys, "j": {"role": "judge", "external": True, **keys}})
    assert [entry["state"] for entry in plain.json("status")["results"]] == ["current"]


def test_moving_a_model_to_a_file_and_renaming_it_keeps_its_results(repo):
    repo.measure("--commit")
    repo.write("benchsite.yaml", "title: T")
    repo.write("models/new.yaml", {"base_url": repo.server.url, "model": "m", "was": "m"})
    repo("status", "--check")
    assert gate_failures(repo, "HEAD") == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bse_url: http://127.0.0.1:1/v1", ':1: model "x": unknown key "bse_url"'),
        ("extrenal: true", 'Did you mean "external"?'),
        ("liek: m", 'Did you mean "like"?'),
        ("external: true\nlicense: MIT\norganization: A", ':2: model "x": unknown key "license"'),
        ("external: true\nabout: {license: MIT", ":2: not valid YAML"),
        ("external: false", '"base_url" is missing'),
        ("\nlike: n", ':2: model "x": there is no model "n"'),
        ("like: m\nwas: m", ':2: model "x": "m" already names a model'),
        ("like: m\nname: [a]", ':2: "name" must be text'),
        ("like: m\nname: m", ':2: the model "m" is also defined at benchsite.yaml:2'),
        ("x:\n  like: m", 'Remove "x:"'),
        ("models:\n  y: {like: m}", 'Remove "models:"'),
        ("like: m\nsystem_file: gone.txt", "models/x.yaml:2"),
    ],
)
def test_a_mistake_in_the_only_model_file_is_an_error(plain, text, message):
    plain.write("models/x.yaml", text.encode())
    error = plain("status", code=2).err
    assert "models/x.yaml:" in error
    assert message in error


def test_two_files_cannot_define_one_name(plain):
    plain.write("models/x.yaml", "like: m")
    plain.write("models/x.yml", "like: m")
    error = plain("list", code=2).err
    assert 'models/x.yml:1: the model "x" is also defined at models/x.yaml:1' in error


def test_a_folder_of_other_things_is_left_alone(plain, tmp_path):
    plain.write("models/schema.yml", DBT_FILE)
    plain.write("models/client.yaml", HYDRA_FILE)
    plain.write("models/net.yaml", "name: net\nbase_lr: 0.1")
    plain.write("models/app.yaml", "base_url: x\nkey: k\nregion: r\ntier: t")
    plain.write("models/tagged.yaml", "layers: !tuple [1]")
    plain.write("models/binary.yaml", b"\x00\xff\x00\x01")
    plain.write("models/net.py", "pass")
    (plain.path / "models/gone.yaml").symlink_to(tmp_path / "gone")
    assert list(models_of(plain)) == ["m"]
    assert "models/app.yaml and 4 more are not read" in plain("list").err


def test_beside_a_model_only_files_of_known_tools_are_passed_over(plain):
    plain.write("models/schema.yml", DBT_FILE)
    plain.write("models/client.yaml", HYDRA_FILE)
    plain.write("models/x.yaml", "like: m")
    assert list(models_of(plain)) == ["m", "x"]
    plain.write("models/y.yaml", "address: somewhere")
    error = plain("list", code=2).err
    assert "models/y.yaml:1" in error
    assert "model_files: false" in error


def test_the_setting_takes_the_place_of_the_guess(plain):
    plain.write("models/x.yaml", "like: m")
    plain.configure(model_files=False)
    assert list(models_of(plain)) == ["m"]
    plain.write("models/x.yaml", "model: x")
    plain.configure(model_files=True)
    assert '"base_url" is missing' in plain("list", code=2).err


@pytest.mark.parametrize("link", ["models", "models/x.yaml"])
def test_a_link_out_of_the_project_is_refused(plain, tmp_path, link):
    (tmp_path / "models").mkdir()
    (tmp_path / "models/x.yaml").write_text("like: m")
    (plain.path / link).parent.mkdir(exist_ok=True)
    (plain.path / link).symlink_to(tmp_path / link)
    assert "a symbolic link leads out of the project" in plain("list", code=2).err


def test_a_project_needs_no_settings_file_and_init_adds_no_example_model(repo):
    (repo.path / "benchsite.yaml").unlink()
    repo.write("models/x.yaml", {"base_url": repo.server.url})
    repo.commit()
    assert repo.measure("--commit")["model"] == "x"
    repo("init")
    assert list(models_of(repo)) == ["x"]
    assert list(ProjectAtCommit(project_of(repo), "HEAD").config.models) == ["x"]


def test_settings_at_a_commit_have_its_files_and_are_parsed_once(repo):
    repo.write("shared/y.yaml", "like: m\nabout: {license: A}")
    repo.write("models/x.yaml", "like: m")
    (repo.path / "models/y.yaml").symlink_to("../shared/y.yaml")
    commits = [repo.commit(), repo.commit()]
    repo.write("shared/y.yaml", "like: m\nabout: {license: B}")
    commits.append(repo.commit())
    repo.configure(retired=["old"])
    repo.write("models/x.yaml", "like: nothing")
    commits.append(repo.commit())
    (repo.path / "models/x.yaml").unlink()

    project = project_of(repo)
    first, same, edited, broken = [ProjectAtCommit(project, commit).config for commit in commits]
    assert list(first.models) == ["m", "x", "y"]
    assert same is first
    assert [config.models["y"].about["license"] for config in (first, edited)] == ["A", "B"]
    assert (list(broken.models), broken.retired) == (["m"], ["old"])


def test_the_gate_sees_a_file_that_is_edited_added_or_emptied(repo):
    repo.write("models/x.yaml", "like: m")
    repo.commit()
    repo.measure("--commit")
    repo.write("models/x.yaml", "like: m\nparams: {temperature: 1}")
    assert gate_failures(repo, "HEAD") == ["stale"]
    repo.write("models/x.yaml", HYDRA_FILE)
    assert gate_failures(repo, "HEAD") == ["dropped"]
    repo.git("checkout", "models")
    repo.write("models/y.yaml", "like: x")
    assert "Never measured, and so not gated: sums on y" in repo("diff", "HEAD").out


def test_a_run_is_dirty_if_a_file_that_defines_its_model_is_untracked(repo):
    repo.write("models/child.yaml", "like: parent")
    repo.commit()
    repo.write("models/parent.yaml", "like: m")
    repo.measure()
    dirty_by_model = {}
    for folder in repo.bundles():
        run = json.loads((folder / "run.json").read_text())
        dirty_by_model[run["model"]] = run["provenance"]["dirty"]
    assert dirty_by_model == {"m": False, "child": True, "parent": True}


def test_the_schema_describes_a_model_file(plain):
    assert "$defs" in plain("schema", "model").json
    about = {"released": "2025", "parameters": 7, "languages": ["en"], "url": None}
    assert not misfits("model", {"name": "a/b", "external": True, "about": about})
    assert misfits("model", {"external": False})
    assert misfits("model", {"like": "m", "abuot": {}})
