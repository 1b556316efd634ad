"""The running gateway: its commands, jobs and tools, and its ways to reach the owner."""
