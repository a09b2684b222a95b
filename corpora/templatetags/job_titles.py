from django import template

from corpora import jobs

register = template.Library()


@register.filter
def job_title(name: str) -> str:
    return jobs.types[name].title if name in jobs.types else name
