"""Other people's programs, as far as setting up sees them."""

UNLOADABLE_XGBOOST = """
class XGBoostError(ValueError):
    pass

raise XGBoostError("XGBoost Library could not be loaded. Library not loaded: @rpath/libomp.dylib")
"""


def fake_r(home, version):
    """Make an R that only tells its version, and give its R_HOME."""
    script = home / "bin" / "Rscript"
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_text(f'#!/bin/sh\necho "Rscript (R) version {version} (2026-01-01)"\n')
    script.chmod(0o700)
    return home


def add_module(folder, name, text=""):
    path = folder.joinpath(*name.split("."), "__init__.py")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path
