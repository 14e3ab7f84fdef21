from importlib import import_module

from django.apps import AppConfig


class ReviewConfig(AppConfig):
    name = "review"

    def ready(self) -> None:
        from coding.signals import narratives_changed, reading_begins
        from review import backlog
        from review.settling import settle_narratives

        narratives_changed.connect(settle_narratives)
        reading_begins.connect(backlog.clear)
        import_module("review.routing.receivers")
        import_module("review.imports")
