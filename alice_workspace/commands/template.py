from alice_workspace.workspaces.templates import Templates
from gateway.api import READ, TIMELESS, Group, Listing, Row

template = Group("What a new workspace starts with.", default="list", time=TIMELESS)


class TemplateLine(Row):
    name: str
    summary: str
    skills: list[str]


class TemplateList(Listing):
    templates: list[TemplateLine]


@template.command(effect=READ)
def list_(templates: Templates) -> TemplateList:
    """List the templates, and the skills that each gives."""
    found = {name: templates.get(name) for name in templates.names()}
    lines = [
        TemplateLine(name=name, summary=each.summary, skills=list(templates.skills(each)))
        for name, each in found.items()
    ]
    return TemplateList(templates=lines)
