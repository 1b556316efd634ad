"""Codex. Left to itself it loses our PATH, blocks every socket and hides the skills' descriptions."""

import json

from alice_workspace.agents.interface import Agent, Launch, Reply, json_lines


class Codex(Agent):
    program, package = "codex", "@openai/codex"

    def interactive(self, launch: Launch) -> list[str]:
        hidden = ",".join(f'{json.dumps(str(folder), ensure_ascii=False)}="deny"' for folder in launch.private)
        network = "{enabled=true,dangerously_allow_all_unix_sockets=true}"
        settings = (
            "allow_login_shell=false",
            'default_permissions="alice"',
            f'permissions.alice={{extends=":workspace",filesystem={{{hidden}}},network={network}}}',
        )
        flags = ["--disable", "omit_skill_descriptions", "--enable", "network_proxy"]
        return [
            *flags,
            *(["--model", launch.model] if launch.model else []),
            *(word for each in settings for word in ("-c", each)),
        ]

    def headless(self, launch: Launch) -> list[str]:
        return ["exec", "--json", *self.interactive(launch), "-c", 'approval_policy="never"', "-"]

    def read(self, output: str) -> Reply:
        text, error, session_id, tokens = "", "it never finished its turn", None, None
        for event in json_lines(output):
            match event:
                case {"type": "thread.started", "thread_id": found}:
                    session_id = found
                case {"type": "item.completed", "item": {"type": "agent_message", "text": found}}:
                    text = found
                case {"type": "turn.completed", "usage": usage}:
                    error, tokens = "", usage.get("input_tokens", 0) + usage.get("output_tokens", 0)
                case {"type": "turn.failed", "error": {"message": found}}:
                    error = found
        return Reply(text=text, error=error or None, session_id=session_id, tokens=tokens)
