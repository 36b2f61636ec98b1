"""Exit codes."""

PASS, FAIL, BAD_INPUT, INCONCLUSIVE, TOOL_ERROR, INTERRUPTED = 0, 1, 2, 3, 4, 130
# As a shell reports a program that SIGPIPE ended.
BROKEN_PIPE = 141


def code_for(verdict: str | None, *, error: bool = False, interrupted: bool = False) -> int:
    if interrupted:
        return INTERRUPTED
    if verdict == "fail":
        return FAIL
    if error:
        return TOOL_ERROR
    return PASS if verdict == "pass" else INCONCLUSIVE
