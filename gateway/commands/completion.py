from typing import Annotated, Literal

from gateway.api import READ, VERBATIM, Result, about, command
from gateway.api.registry import Registry

_SCRIPTS = {
    "bash": """\
_alice_complete() {
  local IFS=$'\\n'
  COMPREPLY=($("$1" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _alice_complete BINARIES""",
    "zsh": """\
_alice_complete() {
  local -a found=(${(f)"$("${words[1]}" __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( ${#found} )); then compadd -a found; else _files; fi
}
compdef _alice_complete BINARIES""",
    "fish": """\
for binary in BINARIES
  complete -c $binary -f -a "($binary __complete (commandline -opc)[2..] (commandline -ct | string collect -a))"
end""",
}


class Script(Result):
    script: Annotated[str, VERBATIM]


@command(effect=READ, example="--shell bash", anywhere=True)
def completion(registry: Registry, shell: Annotated[Literal["bash", "zsh", "fish"], about("Your shell.")]) -> Script:
    """Print tab completion for all four binaries.

    In ~/.bashrc or ~/.zshrc: eval "$(alice completion --shell bash)". In fish, pipe it to `source`.
    """
    return Script(script=_SCRIPTS[shell].replace("BINARIES", " ".join(registry.binaries)))
