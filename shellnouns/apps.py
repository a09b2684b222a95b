from django.apps import AppConfig


class ShellNounsConfig(AppConfig):
    name = "shellnouns"

    def ready(self) -> None:
        from corpora import kinds
        from corpora.models import Task

        kinds.register(Task.Kind.SHELL_NOUNS, "shellnouns.kind")
