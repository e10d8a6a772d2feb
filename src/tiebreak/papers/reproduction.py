"""Every bundled sweep, and a summary of their verification and of the papers' claims."""

from pathlib import Path

import xarray as xr

from tiebreak.output.results import open_result
from tiebreak.output.terminal import note
from tiebreak.papers.claims import model_claims
from tiebreak.resources import cores, threads
from tiebreak.sweeps.config import BUNDLED
from tiebreak.sweeps.figures.explorer import explore
from tiebreak.sweeps.figures.publishing import write_or_keep
from tiebreak.sweeps.running import aim, complete
from tiebreak.sweeps.verification import Verification

WHOLE_SPACE = "tree-space"


def reproduce_all(folder: Path, workers: int | None, overwrite: bool) -> bool:
    """Whether every sweep passed."""

    def run(source: Path) -> tuple[Verification, xr.Dataset]:
        config, target = aim(source, folder, workers)
        verification = complete(config, target, None, overwrite)
        note(f"{target}: {'passed' if verification.passed else 'FAILED'}")
        with open_result(target) as ds:
            return verification, ds.load()

    # Drawing keeps only one core busy, so the next sweep is computed meanwhile. The first runs
    # alone, since two threads that import one library can each find it half loaded.
    first, *others = BUNDLED.values()
    with threads(2 if (workers or cores()) > 1 else 1) as pool:
        finished = dict(zip(BUNDLED, [run(first), *pool.map(run, others)], strict=True))
    results = {name: ds for name, (_, ds) in finished.items()}
    lines = ["# Verification", "", "Written by `tiebreak reproduce`."]
    for name, (verification, _) in finished.items():
        lines += ["", f"## {name}", "", str(verification)]
    claims = ["| Where | Claim | Our value | Holds |", "|---|---|---|---|"]
    claims += [claim.row() for claim in model_claims(results)]
    for name, text in {"verification.md": lines, "claims.md": claims}.items():
        write_or_keep(folder / name, ("\n".join(text) + "\n").encode())
    write_or_keep(folder / f"{WHOLE_SPACE}.html", explore(results[WHOLE_SPACE]).html.encode())
    return all(verification.passed for verification, _ in finished.values())
