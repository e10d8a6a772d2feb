"""Every bundled sweep, and a summary of their verification and of the papers' claims."""

from pathlib import Path

from tiebreak.output.results import open_result
from tiebreak.output.terminal import note
from tiebreak.papers.claims import model_claims
from tiebreak.sweeps.config import BUNDLED
from tiebreak.sweeps.figures.explorer import explore
from tiebreak.sweeps.figures.publishing import write_or_keep
from tiebreak.sweeps.running import aim, complete

WHOLE_SPACE = "tree-space"


def reproduce_all(folder: Path, workers: int | None, overwrite: bool) -> bool:
    """Whether every sweep passed."""
    lines, passed, results = ["# Verification", "", "Written by `tiebreak reproduce`."], True, {}
    for name, path in BUNDLED.items():
        config, target = aim(path, folder, workers)
        verification = complete(config, target, None, overwrite)
        note(f"{target}: {'passed' if verification.passed else 'FAILED'}")
        passed &= verification.passed
        lines += ["", f"## {name}", "", str(verification)]
        with open_result(target) as ds:
            results[name] = ds.load()
    claims = ["| Where | Claim | Our value | Holds |", "|---|---|---|---|"]
    claims += [claim.row() for claim in model_claims(results)]
    for name, text in {"verification.md": lines, "claims.md": claims}.items():
        write_or_keep(folder / name, ("\n".join(text) + "\n").encode())
    write_or_keep(folder / f"{WHOLE_SPACE}.html", explore(results[WHOLE_SPACE]).html.encode())
    return passed
