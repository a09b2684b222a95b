"""The routes for a task's labels and language."""

from ninja import Router

router = Router()
