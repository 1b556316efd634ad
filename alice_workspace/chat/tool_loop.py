"""A vendor's API as a provider, through pydantic-ai: ask, run the tools that it calls, and ask again."""

import asyncio
import contextlib
import re
from collections.abc import Iterator, Sequence

import pydantic_ai as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model, ModelRequestParameters

from alice_workspace.chat.compaction import tokens
from alice_workspace.chat.conversations import Message
from alice_workspace.chat.hosted import Hosted, Sitting
from alice_workspace.chat.kit import OPEN, Kit
from alice_workspace.chat.turn import spoken


class ToolLoop(Hosted):
    async def converse(self, sitting: Sitting) -> None:
        run, kit = sitting.run, sitting.kit
        messages = list(_history(sitting.turn.messages))
        async with _model(sitting) as model:
            for _ in range(sitting.max_steps):
                try:
                    response = await _ask(model, messages, sitting)
                except ai.AgentRunError as error:
                    run.error = _cause(error, sitting.address)
                    return
                if response.finish_reason in ("length", "content_filter", "error"):  # a call may be cut off, too
                    run.error = f"its answer was cut short ({response.finish_reason.replace('_', ' ')})"
                    return
                if not (kit and response.tool_calls):
                    return
                results = [await _result(kit, call) for call in response.tool_calls]
                messages += [response, ai.ModelRequest(results)]
        run.error = sitting.out_of_steps


async def _ask(model: Model, messages: list[ai.ModelMessage], sitting: Sitting) -> ai.ModelResponse:
    run, effort = sitting.run, sitting.turn.effort
    tools = [
        ai.ToolDefinition(name=tool.name, description=tool.description, parameters_json_schema=tool.input_schema)
        for tool in ([OPEN, *sitting.kit.opened] if sitting.kit else [])
    ]
    lead = [ai.ModelRequest([ai.SystemPromptPart(sitting.instructions)])] if sitting.instructions else []
    settings = ai.ModelSettings(cache=True) if sitting.turn.choice.provider == "anthropic" else ai.ModelSettings()
    if effort:
        settings["thinking"] = effort
    run.text = ""
    async with model_request_stream(
        model,
        [*lead, *messages],
        model_settings=settings,
        model_request_parameters=ModelRequestParameters(function_tools=tools),
    ) as stream:
        async for event in stream:
            match event:
                case ai.PartStartEvent(part=ai.TextPart(content=piece)):
                    run.say(piece)
                case ai.PartDeltaEvent(delta=ai.TextPartDelta(content_delta=piece)):
                    run.say(piece)
        response = stream.get()
    cost = None
    with contextlib.suppress(LookupError, ValueError):  # a model with no list price
        cost = response.cost().total_price
    run.spend(response.usage.total_tokens or tokens(f"{lead}{messages}{response.parts}"), cost)
    return response


async def _result(kit: Kit, call: ai.ToolCallPart) -> ai.ToolReturnPart:
    try:
        arguments = call.args_as_dict(raise_if_invalid=True)
    except (ValueError, AssertionError):
        result = "error: nothing was done: the arguments are not one JSON object"
    else:
        result = await asyncio.to_thread(kit.call, call.tool_name, arguments)
    return ai.ToolReturnPart(call.tool_name, result, call.tool_call_id)


def _history(messages: Sequence[Message]) -> Iterator[ai.ModelMessage]:
    for message in messages:
        if message.role == "tool":
            name, id = re.sub(r"[^\w-]", "_", message.by, flags=re.ASCII)[:64], f"c{message.id:08}"
            yield ai.ModelResponse([ai.ToolCallPart(name, message.arguments, id)])
            yield ai.ModelRequest([ai.ToolReturnPart(name, message.text, id)])
        elif message.role != "assistant":
            yield ai.ModelRequest([ai.UserPromptPart(spoken(message))])
        elif message.text:
            yield ai.ModelResponse([ai.TextPart(message.text)])


def _model(sitting: Sitting) -> Model:
    """Each vendor's client takes about a second to import."""
    name, address, key = sitting.turn.choice.model or "", sitting.address, sitting.key
    match sitting.turn.choice.provider:
        case "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            return AnthropicModel(name, provider=AnthropicProvider(base_url=address, api_key=key))
        case "google":
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            return GoogleModel(name, provider=GoogleProvider(base_url=address, api_key=key))
        case vendor:
            from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
            from pydantic_ai.providers.ollama import OllamaProvider
            from pydantic_ai.providers.openai import OpenAIProvider

            if vendor == "ollama":
                return OpenAIChatModel(name, provider=OllamaProvider(base_url=address, api_key=key))
            kind = OpenAIResponsesModel if vendor == "openai" else OpenAIChatModel
            return kind(name, provider=OpenAIProvider(base_url=address, api_key=key))


def _cause(error: ai.AgentRunError, address: str) -> str:
    if isinstance(error, ai.ModelHTTPError):
        return f"{address} answered {error.status_code}: {error.body}"
    return f"{address}: {error.message}"
