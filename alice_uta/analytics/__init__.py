"""What an account earned and risks. `lots`, `periods`, `returns`, `risk` and `targets` do no I/O."""
