from django.apps import AppConfig


class CorporaConfig(AppConfig):
    name = "corpora"

    def ready(self) -> None:
        """Connect the core's reactions and jobs. Each kind of task adds its own through `kinds.register`."""
        from corpora import events, jobs
        from corpora.crowd import priorities, quotas, suspects, trust
        from corpora.importing import uploads
        from corpora.results import changes, exports, reports, runs, shards, snapshots
        from corpora.revising import duplicates, removing, replacing

        # Quotas come first: they lock the event's items, and priorities read the counts that they update.
        events.subscribe(quotas.react, priorities.react, trust.react, changes.react, reports.react)
        events.subscribe(replacing.react)
        jobs.register(replacing.CARRY_LATE, shards.SHARD, suspects.REVIEW)
        jobs.register(uploads.PREVIEW, uploads.IMPORT, trust.RESCORE, runs.AGGREGATE, reports.COMPUTE)
        jobs.register(exports.EXPORT, snapshots.SNAPSHOT, removing.PURGE, duplicates.FIND, duplicates.MERGE)
