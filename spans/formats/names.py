"""The names that fields and columns usually have, for each role. Earlier ones are preferred."""

import re
from collections.abc import Iterable
from functools import lru_cache

_USUAL = {
    "text": "text sentence content body paragraph tweet review comment message "
    "sentence_text full_text raw_text passage utterance context abstract",
    "tokens": "tokens words token word tokenized_text token_text form",
    "tags": "ner_tags ner_tag ner tags tag labels label ner_labels ner_label bio iob bio_tags "
    "iob_tags bio_tag iob_tag word_labels ne entity entities entity_type annotation",
    "spans": "label labels entities spans annotations annotation ents ner named_entities mentions "
    "entity_mentions sc",
    "start": "start_offset start start_char char_start start_index start_idx start_pos start_position "
    "span_start entity_start offset_start begin begin_offset from",
    "end": "end_offset end end_char char_end end_index end_idx end_pos end_position "
    "span_end entity_end offset_end stop to",
    "label": "labels label entity_type entity_group entity_label span_label type tag category class ner kind",
    "quote": "span quote mention span_text entity_text mention_text selected_text surface "
    "surface_form phrase",
    "annotator": "annotator annotator_id annotator_name worker worker_id rater rater_id coder "
    "coder_id labeler labeller annotated_by completed_by annotation_agent contributor_id session_id "
    "prolific_pid participant participant_id judge reviewer",
    "status": "answer assignment_status status annotated tainted",
    "document": "doc doc_id document_id id text_id document doc_name hit_id unit_id task_id",
    "sentence": "sent sent_id sentence_id sentence_number sentence_no sentence_num "
    "sentence_idx sentence_index sent_idx sent_no sentence",
    # These have other meanings too, so their values have to confirm the role.
    "maybe text": "data source input document",
    "maybe quote": "text entity word words value name term",
    "maybe annotator": "user user_id username created_by email author",
    "token start": "token_start start_token",
    "token end": "token_end end_token",
}
# Crowd platforms and annotation tools put these before a name, as in "Input.text".
_WRAPPER = re.compile(r"^(input|output|answer|assignment|task|fields|data|responses|row)[.:]", re.IGNORECASE)
_ONE_ANNOTATORS = re.compile(
    r"(ann|annotator|worker|rater|coder|labell?er|judge|user)\d+|(annotator|worker)\w+"
)
_REFUSED = frozenset(
    {
        "reject",
        "rejected",
        "ignore",
        "ignored",
        "discarded",
        "skipped",
        "cancelled",
        "expired",
        "draft",
        "false",
    }
)
_MACHINE_MADE = re.compile(r"pred|suggest|golden|model|hint")


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """What is compared of a name, so that "WorkerId", "worker_id" and "Input.worker id" are alike."""
    return re.sub(r"[\W_]+", "", _WRAPPER.sub("", name.strip()).casefold())


_RANKS = {
    role: {key(name): rank for rank, name in enumerate(names.split())} for role, names in _USUAL.items()
}


def usual(role: str, names: Iterable[str]) -> list[str]:
    """Those of the names that are usual for the role, the most usual first."""
    ranks = _RANKS[role]
    return sorted((name for name in names if key(name) in ranks), key=lambda name: ranks[key(name)])


def is_one_annotators(name: str) -> bool:
    """Whether a field of spans or tags is named after its annotator, as "annotator_2" is."""
    return bool(_ONE_ANNOTATORS.fullmatch(key(name)))


def is_refused(name: str, value: object) -> bool:
    """Whether a field of status says that the answer was rejected, skipped or never given."""
    word = str(value).strip().lower()
    return word == "true" if key(name) == "tainted" else word in _REFUSED


def is_machine_made(name: str) -> bool:
    """Whether a field's name says that it holds a model's guesses, or a platform's own test answers."""
    return bool(_MACHINE_MADE.search(name.casefold()))
