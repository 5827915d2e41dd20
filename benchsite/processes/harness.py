"""Runs inside the sandbox, as a script with nothing but the standard library.

It is given a job as JSON on standard input. It prints the job's first token once it is running, and the
second only when the tests have run to their end. So no way of exiting can pass for success.
"""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

_NODE = """
const fs = require("fs"), write = fs.writeSync, [token, flag] = fs.readFileSync(0, "utf8").split(" ");
console.assert = require("assert").ok;
process.once("beforeExit", () => { if (globalThis[flag] && !process.exitCode) write(1, `\\n${token}\\n`); });
import(require("url").pathToFileURL(process.argv[2]));
"""


def _limit(job: dict[str, Any]) -> None:
    with suppress(ImportError):  # Windows has none of these
        import resource

        # node reserves far more address space than it uses.
        memory = resource.RLIMIT_AS if job["kind"] == "python" else resource.RLIMIT_DATA
        limits = {
            memory: job["memory"],
            resource.RLIMIT_FSIZE: job["scratch"],
            resource.RLIMIT_CORE: 0,
        }
        for name, value in (
            limits | ({resource.RLIMIT_NPROC: job["threads"]} if job["threads"] else {})
        ).items():
            with suppress(ValueError, OSError):
                resource.setrlimit(name, (value, value))
        os.nice(10)


def _python(job: dict[str, Any], path: Path) -> None:
    from importlib.machinery import SourceFileLoader
    from importlib.util import module_from_spec, spec_from_loader

    write, leave, proof, test, process = os.write, os._exit, os.dup(1), job.pop("test"), os.getpid()
    token = f"\n{job.pop('passed')}\n".encode()
    loader = SourceFileLoader("solution", str(path))
    spec = spec_from_loader("solution", loader)
    assert spec
    module = sys.modules["solution"] = module_from_spec(spec)
    sys.path.insert(0, str(path.parent))
    try:
        loader.exec_module(module)
        vars(module).update(job["variables"])
        exec(compile(test, "test", "exec"), vars(module))
    except BaseException as error:
        import traceback

        lines = [
            frame.lineno or 1
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename == "test"
        ]
        place = f" (at: {test.splitlines()[lines[-1] - 1].strip()})" if lines else ""
        said = " ".join(f"{type(error).__name__}: {error}".rstrip(": ").split())
        write(2, f"\n{said[:300]}{place[:200]}\n".encode(errors="replace"))
        leave(1)
    if os.getpid() == process:
        write(proof, token)
    leave(0)


def _node(job: dict[str, Any], path: Path) -> None:
    import subprocess

    if job["kind"] == "node_syntax":
        # Under the name .js, node passes anything that looks like a module.
        for suffix in (".cjs", ".mjs") if path.suffix == ".js" else (path.suffix,):
            path = path.rename(path.with_suffix(suffix))
            if subprocess.run([job["node"], "--check", path.name]).returncode == 0:
                print(f"\n{job['passed']}")
                break
        return
    flag = f"ended_{os.urandom(8).hex()}"
    with path.open("a", encoding="utf-8") as file:
        file.write(f"\n;{job['test']}\n;globalThis.{flag} = true;\n")
    Path(".start.cjs").write_text(
        _NODE, encoding="utf-8"
    )  # `node -e` would lend the code every built-in module
    done = subprocess.run(
        [job["node"], ".start.cjs", path.name], input=f"{job['passed']} {flag}".encode()
    )
    sys.exit(done.returncode)


def main() -> None:
    job = json.loads(sys.stdin.buffer.read())
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    _limit(job)
    path = Path(job["file"]).absolute()
    path.write_bytes(job.pop("source").encode(errors="replace"))
    print(job["started"], flush=True)
    (_python if job["kind"] == "python" else _node)(job, path)


if __name__ == "__main__":
    main()
