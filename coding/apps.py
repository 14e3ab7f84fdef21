from importlib import import_module

from django.apps import AppConfig


class CodingConfig(AppConfig):
    name = "coding"

    def ready(self) -> None:
        import_module("coding.scoring.receivers")
