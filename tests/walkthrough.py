"""Following the tutorial or a guide as its reader would, in the current folder.

- A block after a line that ends in "this as `NAME`:" or "this to `NAME`:" is added to the file of that name.
- Any other ``python`` block runs in the page's one Python session.
- Each command of an ``sh`` block must exit with 0, or with the status that its comment names, as in "# exits with 1".
- A ``text`` block is what the block before it prints. In it, ``...`` stands for any text, and times may differ.
"""

import doctest
import io
import re
import shlex
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

from teachsim.core.method import REGISTERED
from teachsim.registry.catalog import CATALOGS

BLOCK = re.compile(r"(?:this (?:as|to) `([^`]+)`:\n\n)?^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
TIME = r"in [\d.]+ s"


class Reader:
    def __init__(self, cli):
        self.cli = cli
        self.session = {"__name__": "manual"}
        self.built_ins = {kind: dict(catalog.entries) for kind, catalog in CATALOGS.items()}

    def follow(self, text, varying=TIME):
        """Carry out the blocks of a page. Output that matches the pattern ``varying`` need not be the same."""
        printed = None
        for file, language, code in BLOCK.findall(text):
            if file:
                with Path(file).open("a") as opened:
                    opened.write(code + "\n\n")
            elif language == "python":
                with redirect_stdout(io.StringIO()) as output:
                    exec(code, self.session)
                printed = output.getvalue()
            elif language == "sh":
                if "pip install" not in code:  # test_install.py covers that
                    printed = "".join(map(self.run_command, code.replace("\\\n", "").splitlines()))
            else:
                assert language == "text", f"the page does not say what to do with this block:\n{code}"
                shown, real = (re.sub(varying, "?", output) for output in (code, printed))
                flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
                assert doctest.OutputChecker().check_output(shown, real, flags), f"shown:\n{code}real:\n{printed}"

    def run_command(self, line):
        words, piped = shlex.split(line, comments=True), ""
        if words[0] == "echo":
            pipe = words.index("|")
            piped, words = " ".join(words[1:pipe]) + "\n", words[pipe + 1 :]
        if words[0] == "python":
            done = subprocess.run([sys.executable, *words[1:]], capture_output=True, text=True)
            status, output, messages = done.returncode, done.stdout, done.stderr
        else:
            assert words[0] == "teachsim", line
            status, output, messages = self.run_teachsim(words[1:], piped)
        expected = re.search(r"# exits with (\d)", line)
        assert status == (int(expected[1]) if expected else 0), f"{line}\n{messages}"
        return output

    def run_teachsim(self, arguments, piped):
        """A new process would be slow. So the command runs here, but knows no plugin that it does not load itself."""
        tasks, learners, teachers = (
            patch.dict(CATALOGS[kind].entries, self.built_ins[kind], clear=True)
            for kind in ("task", "learner", "teacher")
        )
        stdin = patch("sys.stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
        with tasks, learners, teachers, patch.dict(REGISTERED, clear=True), stdin:
            return self.cli(*arguments)
