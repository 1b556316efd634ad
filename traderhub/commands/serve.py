import sys
from typing import Annotated

from gateway.api import EXECUTE, OWNER, Call, Home, Result, about, command
from gateway.fetching.providers import ProviderSettings
from gateway.fetching.workers import environment_in
from gateway.storage.config import Config
from gateway.storage.secrets import Secrets
from traderhub.sources.catalog import PROVIDERS


@command(effect=EXECUTE, caller=OWNER, example="--port 6901")
def serve(
    call: Call,
    home: Home,
    config: Config,
    secrets: Secrets,
    port: Annotated[int, about("On 127.0.0.1; 0 takes any that is free.", ge=0, le=65535)] = 6901,
) -> Result:
    """Run OpenBB's own REST API for other tools, with your keys, until it is interrupted.

    It listens on loopback, refuses web pages, and wants the user alice with a password, which is made up and printed at
    each start. For one that lasts: alice secret set --name openbb-serve
    """
    folder = home / "cache/worker"
    given = {f"{name.upper()}_API_KEY": secrets.get(name) for name, known in PROVIDERS.items() if known.key_from}
    given |= {"SERVE_PASSWORD": secrets.get("openbb-serve"), "SEC_CONTACT": config.get(ProviderSettings).contact}
    environment = environment_in(folder) | {name: value for name, value in given.items() if value}
    call.channel.become([sys.executable, "-P", "-m", "traderhub.sources.worker.rest", str(port)], folder, environment)
    return Result()
