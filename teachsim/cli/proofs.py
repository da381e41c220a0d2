"""The commands that check proof files."""

from typing import Annotated

import typer

from teachsim.checker.reading import SECONDS


def check(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A file that --proof wrote.")],
    seconds: Annotated[int, typer.Option(min=1, help="Give up after this long.")] = SECONDS,
) -> None:
    """Recheck a proof file, and print the claim that it proves.

    The exit status is 0 if the claim is proved, 1 if it is not, and 2 for bad input.
    """
    from teachsim.checker.checking import report

    raise typer.Exit(report(file, seconds))


def checker(out: Annotated[str, typer.Option(metavar="FILE", help="Where to write it.")] = "check.pyz") -> None:
    """Write the proof checker as one standalone file.

    That file needs nothing but Python.
    """
    import zipfile
    from importlib.resources import files

    from teachsim.files.writing import replacing

    sources = {
        f"checker/{file.name}": file for file in files("teachsim.checker").iterdir() if file.name.endswith(".py")
    }
    with replacing(out) as file, zipfile.ZipFile(file, "w") as archive:
        # A bare ZipInfo has a fixed date, so the same checker always gives the same bytes.
        archive.writestr(zipfile.ZipInfo("__main__.py"), "from checker.checking import main\n\nmain()\n")
        for name in sorted(sources):
            archive.writestr(zipfile.ZipInfo(name), sources[name].read_bytes())
    print(f"Wrote {out}. To check a proof with it, run: python -I -S {out} FILE")
