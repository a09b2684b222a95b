"""A linking task's passages, its rounds, and the span task that it was made from."""

from django.db import models
from django.utils import timezone

from corpora.models import Document, Item, Player, Sentence, Task
from linking.answers import Answer, Mention, from_rows, reply_from


class Origin(models.Model):
    """The span task that a linking task takes its mentions from."""

    class Layer(models.TextChoices):
        BEST = "best", "Decisions, then gold, then silver"
        SILVER = "silver", "Decisions, then silver"
        GOLD = "gold", "Decisions, then gold"

    task = models.OneToOneField(Task, models.CASCADE, related_name="origin")
    source = models.ForeignKey(Task, models.CASCADE, related_name="linked_in")
    layer = models.CharField(max_length=8, choices=Layer)
    refreshed_at = models.DateTimeField(default=timezone.now)


class WithMentions(models.Model):
    mentions = models.JSONField(default=list, help_text="[start, end, label, words], in reading order.")
    asked = models.JSONField(default=list, help_text="[start, end] of those that are not plainly new.")

    class Meta:
        abstract = True

    @property
    def words(self) -> dict[Mention, str]:
        return {Mention(start, end): words for start, end, _, words in self.mentions}

    @property
    def questions(self) -> list[Mention]:
        return [Mention(*each) for each in self.asked]


class Passage(WithMentions):
    """Consecutive sentences of a document. Its items are those of its first sentence.

    When it gains mentions after it was judged, its item is retired and a new one asks again.
    The judgements of all its items count.
    """

    task = models.ForeignKey(Task, models.CASCADE, related_name="passages")
    document = models.ForeignKey(Document, models.CASCADE, related_name="passages", db_index=False)
    sentence = models.OneToOneField(Sentence, models.CASCADE, related_name="passage")
    number = models.PositiveIntegerField(help_text="In its document, from 1.")
    size = models.PositiveIntegerField(help_text="How many sentences it has.")
    start = models.PositiveIntegerField(help_text="The position of its first token in the document.")
    pipeline = models.JSONField(default=list, help_text="The linker's replies, where it is sure enough.")
    likely = models.JSONField(default=dict, help_text="By mention, the linker's guesses in earlier passages.")
    grew_at = models.DateTimeField(
        null=True, help_text="When it gained mentions that its known answer lacks."
    )

    class Meta:
        constraints = [models.UniqueConstraint("document", "number", name="one_passage_a_number")]


class Round(WithMentions):
    """One player's go at one passage. Only that player's requests write to it."""

    class Opponent(models.TextChoices):
        PERSON = "person"
        SILVER = "silver"
        REPLAY = "replay"
        PIPELINE = "pipeline"
        NONE = "none"

    item = models.ForeignKey(Item, models.CASCADE, related_name="linking_rounds")
    player = models.ForeignKey(Player, models.CASCADE, related_name="linking_rounds")
    votes = models.BooleanField(help_text="Not in a preview, nor when the passage needs no more judgements.")
    preview = models.BooleanField(default=False)
    glints = models.BooleanField()

    # These and the mentions are fixed at the deal, so that a refresh or a run changes no round.
    kept = models.JSONField(help_text="Replies from the player's judgement before the passage grew.")
    bot = models.CharField(max_length=8, choices=Opponent, help_text="It also stands in for a partner.")
    script = models.JSONField(help_text="The bot's replies. At the end, the partner's are laid over them.")

    partner = models.ForeignKey("self", models.SET_NULL, null=True, related_name="joined_by")
    stood_in = models.JSONField(default=list, help_text="The mentions where the bot replied for the partner.")
    earlier = models.JSONField(
        default=dict, help_text="For each mention of an earlier passage that a side named, its chain's first."
    )
    moves = models.JSONField(default=list, help_text="[start, end, reply, seconds since the deal].")
    started_at = models.DateTimeField()
    active_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)
    outcome = models.CharField(max_length=8, blank=True)
    points = models.IntegerField(default=0)

    @property
    def opponent(self) -> str:
        return self.Opponent.PERSON if self.partner_id else self.bot

    @property
    def answer(self) -> Answer:
        return from_rows([*self.kept, *self.moves])

    @property
    def changed(self) -> set[Mention]:
        answer = self.answer
        return {Mention(a, b) for a, b, reply, _ in self.moves if answer[Mention(a, b)] != reply_from(reply)}
