"""The routes for deciding a sentence, or saving its gold."""

from ninja import Router

router = Router()
