"""Finds the examples in Markdown pages, and runs their shell commands in this process."""

import re
import shlex
from pathlib import Path

from tests.cli.running import run


def blocks(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```$", page, re.S | re.M)


def chartline_commands(page):
    """Each `chartline` command of the shell examples, as its arguments and the file that takes its output."""
    script = "\n".join(blocks(page, "sh")).replace("\\\n", " ")
    for line in script.splitlines():
        code = line.partition(" # ")[0]
        for command in re.findall(r"(?:^|&& |do |viewer |-- )\s*chartline ([^&;<]*)", code):
            arguments, _, output = command.partition(" > ")
            yield shlex.split(arguments), output.strip()


def run_commands(page, skipping=(), **placeholders):
    """Runs the page's commands, which must succeed, but for those named in `skipping`. Gives what each printed."""
    results = []
    for arguments, output in chartline_commands(page):
        if arguments[0] not in skipping:
            results.append(run(*(placeholders.get(argument, argument) for argument in arguments)))
            if output:
                Path(output).write_text(results[-1].out, encoding="utf-8")
    assert results
    return results
