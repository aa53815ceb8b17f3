"""Write a file whole or not at all."""

import os
import secrets
import shutil
import sys
from contextlib import suppress
from pathlib import Path


def check_writable(path: Path) -> None:
    """Replacing a file takes only leave to write in its folder, so its own protection is checked here."""
    if _open_descriptor(path) is not None or (path.exists() and not path.is_file()):
        return
    if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise PermissionError(f"{path} is write-protected. Choose another name, or make it writable.")
    folder = path.resolve().parent
    if not folder.is_dir():
        raise FileNotFoundError(f"{path} cannot be written: its folder is missing.")
    if not os.access(folder, os.W_OK):
        raise PermissionError(f"{path} cannot be written: its folder is read-only.")


def _open_descriptor(path: Path) -> int | None:
    """That of a stream which the path stands for, as /dev/stdout and /dev/fd/3 do."""
    for descriptor in (1, 2, int(path.name)) if path.name.isdecimal() else (1, 2):
        with suppress(OSError, OverflowError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def write_whole(path: Path, content: str | bytes) -> None:
    content = content.encode(errors="replace") if isinstance(content, str) else content
    check_writable(path)
    if (descriptor := _open_descriptor(path)) is not None:  # opening it anew would empty the file behind it
        sys.stdout.flush()
        with open(descriptor, "wb", closefd=False) as stream:
            stream.write(content)
        return
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        path.write_bytes(content)
        return
    path = path.resolve()
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
