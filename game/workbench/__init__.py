"""The workbench of a span task. `corpora.crowd` has its people, its documents and its way of saving."""
