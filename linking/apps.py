from django.apps import AppConfig


class LinkingConfig(AppConfig):
    name = "linking"

    def ready(self) -> None:
        from corpora import kinds
        from linking.kind import LinkingKind

        kinds.register(LinkingKind())
