"""Importing this runs a small lifecycle, which loads all that the commands load lazily."""

from pathlib import Path
from tempfile import TemporaryDirectory

from testbed.shop import Shop

with TemporaryDirectory() as folder:
    Shop(Path(folder, "shop"), size=2).promoted().cli("gate", "app")
