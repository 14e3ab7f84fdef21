"""Importing a section declares its endpoints. The documentation lists them in this order."""

from importlib import import_module

SECTIONS = "studies runs samples progress rulings audits routes exports jobs"

for section in SECTIONS.split():
    import_module(f"{__name__}.{section}")
