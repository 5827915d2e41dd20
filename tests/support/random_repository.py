"""A repository that a team changes by random ordinary steps, and the truth about its files.

The truth is read from the files alone, without benchsite. A model answers badly if its id or its
address says "tiny", or if the suite's prompt says "worse". Otherwise it answers every item.
"""

import subprocess
from dataclasses import dataclass
from pathlib import PurePosixPath

import yaml

from tests.support.server import adding
from tests.support.workspace import Workspace, sums

ITEM_COUNT = 12
PROMPTS = ("Be brief.", "Be kind.", "Be worse.", "Be much worse.")
RESULTS = ({}, {"branch": "benchmarks"}, {"dir": "runs"}, {"branch": "archive", "dir": "runs"})


def is_bad(*settings):
    return any("tiny" in text or "worse" in text for text in settings)


def answer(request):
    """Answer as the mock model."""
    wrong = range(10) if is_bad(request.system, request.body["model"], request.path) else ()
    return adding(wrong)(request)


@dataclass(frozen=True)
class Files:
    """These are the benchmarks' files at one commit."""

    config: dict
    suites: dict

    def is_retired(self, key):
        """Return whether a suite or a model is retired, under this name or a later one."""
        retired_names = set(self.config["retired"])
        for name, model in self.config["models"].items():
            if name in self.config["retired"]:
                retired_names.update(model["was"])
        return not retired_names.isdisjoint(key)

    @property
    def setups(self):
        """Return all that decides the answers, for each suite and model that is put to the test."""
        setups = {}
        for suite_name, suite in self.suites.items():
            for model_name, model in self.config["models"].items():
                key = (suite_name, model_name)
                if model["role"] == "contestant" and not self.is_retired(key):
                    deployment = model["base_url"].rpartition("/")[2]
                    setups[key] = (suite["system"], model["model"], deployment)
        return setups

    def successor(self, key):
        """Return the key that an earlier suite and model have here, or None if they are gone."""
        old_suite, old_model = key
        for suite, model in self.setups:
            suite_names = [suite, *self.suites[suite]["was"]]
            model_names = [model, *self.config["models"][model]["was"]]
            if old_suite in suite_names and old_model in model_names:
                return suite, model
        return None


class RandomRepository:
    """Each step is a method. It does nothing if it makes no sense, or if git finds a conflict."""

    def __init__(self, path, server, rng):
        self.top = Workspace(path, server)
        self.rng = rng
        self.log = []
        self._name_count = 0
        server.script = answer

        self.top.git("init")
        self.top.git("config", "merge.directoryRenames", "true")
        self.top.write("README.md", "Start")
        config = {
            "retired": [],
            "models": {"m": self._new_model()},
            "results": rng.choice(RESULTS[:2]),
        }
        self.top.write("benchsite.yaml", config)
        self.top.write("suites/s.yaml", sums(ITEM_COUNT, was=[], system=rng.choice(PROMPTS)))
        self.top.commit("Start")
        self.measure()

    # Reading

    @property
    def project(self):
        """Return the workspace of the folder that the project is in now."""
        return Workspace(self.top.path / self._folder_at("HEAD"), self.top.server)

    @property
    def branch(self):
        return self.top.git("branch", "--show-current")

    def _folder_at(self, commit):
        paths = self.top.git("ls-tree", "-r", "--name-only", commit).split("\n")
        (config_path,) = [path for path in paths if path.endswith("benchsite.yaml")]
        return PurePosixPath(config_path).parent

    def files_at(self, commit):
        """Return the benchmarks' files at a commit."""

        def read(path):
            return yaml.load(self.top.git("show", f"{commit}:{path}"), yaml.CSafeLoader)

        folder = self._folder_at(commit)
        suite_paths = self.top.git("ls-tree", "--name-only", commit, f"{folder}/suites/").split()
        suites = {PurePosixPath(path).stem: read(path) for path in suite_paths}
        return Files(read(folder / "benchsite.yaml"), suites)

    # Changing the files

    def _new_name(self, prefix):
        self._name_count += 1
        return f"{prefix}{self._name_count}"

    def _new_model(self):
        base_url = f"{self.top.server.url}/big"
        return {
            "was": [],
            "model": "big",
            "retries": 0,
            "base_url": base_url,
            "stream": False,
            "role": "contestant",
        }

    def _commit(self, description):
        """Commit the work tree. Sometimes it is measured first, as people do."""
        self.log.append(f"  {description}")
        if self.rng.random() < 0.15:
            self.log.append("  and measure it before committing")
            self.top.git("add", "-A")
            config_path = self.top.git("ls-files", "*benchsite.yaml")
            self.top("--config", config_path, "run", "--stale", "--commit", code=None)
        self.top.commit(description)

    def _save_config(self, config, description):
        self.project.write("benchsite.yaml", config)
        self._commit(description)

    def _pick_model(self):
        config = self.files_at("HEAD").config
        return config, self.rng.choice(list(config["models"]))

    def _pick_suite(self):
        return self.rng.choice(list(self.files_at("HEAD").suites.items()))

    def _former_names(self, name, earlier_names):
        """Return the `was` of something renamed. People keep all the names, the last, or none."""
        return self.rng.choice([[*earlier_names, name], [*earlier_names, name], [name], []])

    def edit_docs(self):
        self.top.write(f"docs/{self._new_name('page')}.md", "Text")
        self._commit("Edit the docs")

    def edit_prompt(self):
        name, suite = self._pick_suite()
        suite["system"] = self.rng.choice(PROMPTS)
        self.project.write(f"suites/{name}.yaml", suite)
        self._commit(f"{name}: {suite['system']}")

    def edit_model(self):
        config, name = self._pick_model()
        size = self.rng.choice(["big", "huge", "tiny"])
        if self.rng.random() < 0.5:
            config["models"][name]["model"] = size
        else:
            host = self.rng.choice(["127.0.0.1", "localhost"])
            config["models"][name]["base_url"] = f"http://{host}:{self.top.server.port}/v1/{size}"
        self._save_config(config, f"{name}: {config['models'][name]}")

    def add_model(self):
        config, _name = self._pick_model()
        if len(config["models"]) < 3:
            name = self._new_name("m")
            config["models"][name] = self._new_model()
            self._save_config(config, f"Add {name}")

    def add_suite(self):
        if len(self.files_at("HEAD").suites) < 2:
            name = self._new_name("s")
            self.project.suite(ITEM_COUNT, name, was=[])
            self._commit(f"Add {name}")

    def rename_model(self):
        config, name = self._pick_model()
        if name not in config["retired"]:
            model = config["models"].pop(name)
            model["was"] = self._former_names(name, model["was"])
            new_name = self._new_name("m")
            config["models"][new_name] = model
            self._save_config(config, f"Rename {name} to {new_name}, was {model['was']}")

    def rename_suite(self):
        name, suite = self._pick_suite()
        suite["was"] = self._former_names(name, suite["was"])
        new_name = self._new_name("s")
        (self.project.path / f"suites/{name}.yaml").unlink()
        self.project.write(f"suites/{new_name}.yaml", suite)
        self._commit(f"Rename {name} to {new_name}, was {suite['was']}")

    def take_out_model(self):
        """Retire a model, remove it, or make it a judge."""
        config, name = self._pick_model()
        models_in_use = {model for _suite, model in self.files_at("HEAD").setups}
        if not models_in_use - {name}:
            config["models"][self._new_name("m")] = self._new_model() | {"model": "tiny"}
        way = self.rng.choice(["retire", "retire", "remove", "judge"])
        if way == "retire":
            config["retired"].append(name)
        elif way == "remove":
            del config["models"][name]
        else:
            config["models"][name]["role"] = "judge"
        self._save_config(config, f"{way} {name}, leaving {list(config['models'])}")

    def move_results(self):
        config = self.files_at("HEAD").config
        old_folder = config["results"].get("dir", "results")
        config["results"] = self.rng.choice(RESULTS)
        new_folder = config["results"].get("dir", "results")
        if self.rng.random() < 0.7:
            self._try_git(
                "mv", str(self.project.path / old_folder), str(self.project.path / new_folder)
            )
        self._save_config(config, f"Keep results in {config['results']}")

    def move_project(self):
        project = self.project
        new_folder = self.top.path / self._new_name("evals")
        new_folder.mkdir()
        for name in project.git("ls-tree", "--name-only", "HEAD").split():
            if name in ("benchsite.yaml", "suites", "results", "runs"):
                project.git("mv", name, new_folder)
        self._commit(f"Move the project to {new_folder.name}")

    # Using benchsite

    def measure(self):
        self.project("run", "--stale", "--commit", code=None)

    def measure_again(self):
        self.project("run", "--commit", code=None)

    def store(self):
        self.project("store", code=None)

    # Using git

    def _try_git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.top.path, capture_output=True)
        return done.returncode == 0

    def _change_history(self, *arguments):
        """Run a git command that may make commits, and undo it if it does not end cleanly."""
        before = self.top.git("rev-parse", "HEAD")
        succeeded = self._try_git(*arguments)
        if succeeded and "--squash" in arguments:
            self.top.commit("Squash")
        if not succeeded or not self._has_one_project():
            self.log.append("  which fails")
            self._try_git(arguments[0], "--abort")
            self.top.git("reset", "--hard", before)

    def _has_one_project(self):
        """Return whether a merge has left one settings file, with all the suites beside it."""
        configs = self.top.git("ls-files", "*benchsite.yaml").split()
        suites = self.top.git("ls-files", "*suites/*").split()
        folders = {PurePosixPath(path).parent.parent for path in suites}
        return len(configs) == 1 and folders == {PurePosixPath(configs[0]).parent}

    def start_branch(self):
        self.top.git("checkout", "-b", self._new_name("branch"), "main")

    def switch_branch(self):
        branches = self.top.git("branch", "--format=%(refname:short)", "--list", "main", "branch*")
        self.top.git("checkout", self.rng.choice(branches.split()))

    def catch_up(self):
        """Merge main into the branch, or rebase onto it."""
        command = self.rng.choice(["merge", "rebase"])
        self.log.append(f"  by {command}")
        self._change_history(command, "main")

    def land(self):
        """Merge or squash the branch into main, whatever the gate says."""
        branch = self.branch
        option = self.rng.choice(["--no-ff", "--ff", "--squash", "--squash"])
        self.log.append(f"  {branch} by {option}")
        self.top.git("checkout", "main")
        self._change_history("merge", option, branch)

    def revert(self):
        commits = self.top.git("rev-list", "--no-merges", "--min-parents=1", "-4", "HEAD").split()
        if commits:
            commit = self.rng.choice(commits)
            self.log.append(f"  {self.top.git('log', '-1', '--format=%s', commit)}")
            self._change_history("revert", "--no-edit", commit)
