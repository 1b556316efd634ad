from typing import Annotated, Literal

from gateway.api import READ, TIMELESS, VERBATIM, Result, about, command
from gateway.runtime.registry import Registry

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
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i; }
compdef _alice_complete BINARIES""",
    "fish": """\
function _alice_complete
  set -l words (commandline -opc)
  set -l partial (commandline -ct)
  set -l found ($words[1] __complete $words[2..] "$partial" 2>/dev/null)
  if set -q found[1]; string join \\n -- $found; else; __fish_complete_path "$partial"; end
end
for binary in BINARIES
  complete -c $binary -f -a "(_alice_complete)"
end""",
}


class Script(Result):
    script: Annotated[str, VERBATIM]


@command(effect=READ, example="--shell bash", anywhere=True, time=TIMELESS)
def completion(registry: Registry, shell: Annotated[Literal["bash", "zsh", "fish"], about("Your shell.")]) -> Script:
    """Print tab completion for all four binaries.

    In ~/.bashrc: eval "$(alice completion --shell bash)", and likewise in ~/.zshrc. In fish, pipe it to `source`.
    """
    return Script(script=_SCRIPTS[shell].replace("BINARIES", " ".join(registry.binaries)))
