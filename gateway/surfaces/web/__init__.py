"""The owner's page. Each view is a template that reads commands, and each form runs one."""
