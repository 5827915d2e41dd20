"""Checks turn an outcome into verdicts. A new one is a class, and an entry in this table."""

from benchsite.checks import calls, files, media
from benchsite.checks.base import Check
from benchsite.checks.choice import Choice
from benchsite.checks.code import Code
from benchsite.checks.expected import ToolCalls
from benchsite.checks.function import Python
from benchsite.checks.judge import Judge
from benchsite.checks.number import Number
from benchsite.checks.structured import Json
from benchsite.checks.text import Contains, Equals, Needle, NotContains, Regex
from benchsite.checks.trajectory import Trajectory

CHECKS: dict[str, type[Check]] = {
    "equals": Equals,
    "contains": Contains,
    "not_contains": NotContains,
    "regex": Regex,
    "number": Number,
    "choice": Choice,
    "json": Json,
    "python": Python,
    "judge": Judge,
    "code": Code,
    "needle": Needle,
    "embeddings": media.Embeddings,
    "images": media.Images,
    "audio": media.Audio,
    "wer": media.Wer,
    "status": media.Status,
    "latency": media.Latency,
    "tool_calls": ToolCalls,
    "trajectory": Trajectory,
    "calls": calls.Calls,
    "no_tools": calls.NoTools,
    "schema_valid": calls.SchemaValid,
    "no_empty_args": calls.NoEmptyArgs,
    "finish_reason": calls.FinishReason,
    "call_paths": calls.CallPaths,
    "arg_equals": calls.ArgEquals,
    "arg_regex": calls.ArgRegex,
    "write_regex": files.WriteRegex,
    "write_json_equals": files.WriteJsonEquals,
    "write_html": files.WriteHtml,
    "write_python": files.WritePython,
    "write_check": files.WriteCheck,
    "write_js_syntax": files.WriteJsSyntax,
    "write_node": files.WriteNode,
    "edit_applies": files.EditApplies,
    "edited_regex": files.EditedRegex,
    "edited_python": files.EditedPython,
}
