"""A system call filter that stops a program from typing into its terminal, and so into the shell that started it."""

import errno
import platform
import struct

_MACHINES = {"x86_64": (0xC000003E, 16), "aarch64": (0xC00000B7, 29)}  # the kernel's name for each, and its ioctl
_TIOCSTI, _TIOCLINUX, _X32 = 0x5412, 0x541C, 0x40000000
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_CALL, _ARCHITECTURE, _SECOND_ARGUMENT = 0, 4, 24
_ALLOW, _REFUSE = 0x7FFF0000, 0x00050000 | errno.EPERM


def no_typing() -> bytes | None:
    """The filter as classic BPF, or None on a kind of machine that it does not know."""
    if platform.machine() not in _MACHINES:
        return None
    architecture, ioctl = _MACHINES[platform.machine()]
    steps = [  # the operation, how many steps to skip if true and if false, and the operand
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_IF_EQUAL, 0, 7, architecture),  # another one numbers its calls differently
        (_LOAD, 0, 0, _CALL),
        (_IF_AT_LEAST, 5, 0, _X32),
        (_IF_EQUAL, 0, 3, ioctl),
        (_LOAD, 0, 0, _SECOND_ARGUMENT),
        (_IF_EQUAL, 2, 0, _TIOCSTI),
        (_IF_EQUAL, 1, 0, _TIOCLINUX),
        (_RETURN, 0, 0, _ALLOW),
        (_RETURN, 0, 0, _REFUSE),
    ]
    return b"".join(struct.pack("HBBI", *step) for step in steps)
