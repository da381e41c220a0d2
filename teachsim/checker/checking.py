"""Check a teachsim proof file, and print its claim. Exits with 0 if it holds, 1 if it is not proved, 2 on bad input."""

import argparse
import sys
from typing import Any

from .bits import BitClaim
from .reading import MAX_BYTES, SECONDS, BadFile, Limits, Rejected, TooLarge, fields, parse, shown
from .words import WordClaim

FORMAT, VERSION = "teachsim-proof", 1
_STATEMENTS = {
    "exact": "the model gives the task's output on every input in the scope",
    "unrealizable": "no halfspace gives the task's output on every input in the scope",
}
_ARITHMETIC = "exact; each weight is the rational number that it stands for, and no sum is rounded"


def read_claim(claim: Any, limits: Limits) -> BitClaim | WordClaim:
    statement, scope, task, model = fields(claim, "the claim", "statement", "scope", "task", "model")
    if statement not in tuple(_STATEMENTS):
        raise BadFile(f"a claim's statement is exact or unrealizable, not {shown(statement)}")
    if not isinstance(scope, dict) or scope.get("arithmetic") != "exact":
        raise BadFile('the scope must be an object whose arithmetic is "exact"')
    if "alphabet" in scope and statement == "exact":
        return WordClaim(scope, task, model, limits)
    return BitClaim(statement, scope, task, model, limits)


def check_bytes(data: bytes, seconds: int = SECONDS) -> str:
    """The claim of a proof file in words, if its evidence proves it. Otherwise raises ``Rejected`` or ``BadFile``."""
    document = parse(data, limits := Limits(seconds))
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise BadFile(f'this is not a proof file: it lacks "format": "{FORMAT}"')
    if type(version := document.get("version")) is not int or version != VERSION:
        raise BadFile(f"the file has version {shown(version)}, and this checker reads version {VERSION}")
    _, _, source, evidence = fields(document, "a proof file", "format", "version", "claim", "evidence")
    claim = read_claim(source, limits)
    try:
        claim.check(evidence)
    except TooLarge:
        raise
    except BadFile as fault:  # the claim is well-formed, so the evidence is for another
        raise Rejected(fault) from None
    lines = [f"  {name}: {words}" for name, words in (claim.words | {"arithmetic": _ARITHMETIC}).items()]
    return "\n".join([f"proved: {_STATEMENTS[source['statement']]}", *lines])


def check_file(path: str, seconds: int = SECONDS) -> str:
    try:
        with open(path, "rb") as file:
            return check_bytes(file.read(MAX_BYTES + 1), seconds)
    except OSError as error:
        raise BadFile(f"it cannot be read: {error.strerror}") from None
    except (MemoryError, RecursionError):
        raise TooLarge("it is too large, or too deeply nested, for this machine") from None


def report(path: str, seconds: int) -> int:
    """Print what a file proves, or why it proves nothing. Returns the exit status."""
    try:
        print(check_file(path, seconds))
    except Rejected as fault:
        print(f"rejected: {fault}")
        return 1
    except BadFile as fault:
        print(f"error: {path}: {fault}", file=sys.stderr)
        return 2
    return 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="the proof file")
    parser.add_argument("--seconds", type=int, default=SECONDS, help="give up after this long (default: %(default)s)")
    given = parser.parse_args()
    sys.exit(report(given.file, given.seconds))
