from typing import Annotated

from gateway.api import Group, about

issue = Group("Work items in .alice/issues, which can run themselves on a schedule.", default="list")

IssueId = Annotated[str, about('The name of its file, or "workspace/name".', min_length=1, max_length=400)]
