from importlib import import_module

from django.apps import AppConfig


class ReviewConfig(AppConfig):
    name = "review"

    def ready(self) -> None:
        from coding.signals import narratives_changed
        from review.settling import follow_narratives

        narratives_changed.connect(follow_narratives)
        import_module("review.routing.receivers")
        import_module("review.imports")
