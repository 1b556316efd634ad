"""Telegram: one paired private chat, in which the owner converses, is told things and approves."""
