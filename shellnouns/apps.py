from django.apps import AppConfig


class ShellNounsConfig(AppConfig):
    name = "shellnouns"

    def ready(self) -> None:
        from corpora import kinds
        from shellnouns.kind import ShellNounKind

        kinds.register(ShellNounKind())
