"""Importing a section declares its endpoints. The documentation lists them in this order."""

from importlib import import_module

SECTIONS = """studies jobs imports runs samples progress team rulings privacy search practice
    audits routes exports"""

for section in SECTIONS.split():
    import_module(f"{__name__}.{section}")
