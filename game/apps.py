from django.apps import AppConfig


class GameConfig(AppConfig):
    name = "game"

    def ready(self) -> None:
        from corpora import kinds
        from game.kind import SpanKind

        kinds.register(SpanKind())
